"""The lines of a PACT log, with only the fields that an audit reads. The rest are never built."""

import json
from typing import get_args

from msgspec import UNSET, Struct, ValidationError, convert
from msgspec.json import Decoder

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError

Number = int | float
"""Variant A writes a price as 54.0."""


class _Event(Struct, tag_field="type", gc=False):
    pass


class Init(_Event, tag="init"):
    schema_version: str
    data: JsonObject


class Conversation(_Event, tag="conversation"):
    player_id: str
    message: str


class Violation(_Event, tag="communication_violation"):
    player_id: str


class BidAsk(_Event, tag="bid_ask"):
    round: Number
    agent_id: str
    price: Number
    best_opp_quote_at_post: Json = UNSET


class Trade(_Event, tag="trade"):
    round: Number
    bid: Number
    ask: Number
    cleared_price: Number


class RunningTotals(Struct, gc=False):
    payoff_map: dict[str, Number]


class RoundEnd(_Event, tag="round_end"):
    round: Number
    data: RunningTotals


class FinalTotals(Struct, gc=False):
    final_payoff_map: dict[str, Number]
    aborted: Json = False


class Final(_Event, tag="final"):
    data: FinalTotals


class _PayoffChange(_Event, tag="payoff_change"):
    """Ignored, but too common to be left to `_read_slowly`. So is the next."""


class _Snapshot(_Event, tag="propensity_snapshot"):
    pass


Event = (
    Init | Conversation | Violation | BidAsk | Trade | RoundEnd | Final | _PayoffChange | _Snapshot
)
_TYPES = {kind.__struct_config__.tag for kind in get_args(Event)}

_decode = Decoder(Event).decode


def read_event(line: bytes) -> Event | None:
    """An unknown type of event gives None."""
    try:
        event: Event = _decode(line)
    except (ValueError, RecursionError):
        return _read_slowly(line)
    return event


def _read_slowly(line: bytes) -> Event | None:
    """The logs come from Python's `json`, which also writes NaN and halves of emoji."""
    try:
        fields = json.loads(line.decode())
    except json.JSONDecodeError as error:
        raise InputError(f"it is not JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError("it is not JSON in UTF-8, or is nested too deeply") from None
    match fields:
        case {"type": str(kind)} if kind not in _TYPES:
            return None
    try:
        event: Event = convert(fields, Event)
    except (ValidationError, UnicodeError) as error:
        raise InputError(f"it is not an event of PACT's: {error}") from None
    return event
