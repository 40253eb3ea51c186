"""The lines of a PACT log, with only the fields that an audit reads. The rest are never built."""

import json
from typing import get_args

from msgspec import UNSET, Struct, ValidationError, convert
from msgspec.json import Decoder

from arena import InputError, Json, JsonObject

Number = int | float
"""Variant A writes a price as 54.0."""


class _Event(Struct, tag_field="type", gc=False):
    pass


class Init(_Event, tag="init"):
    """The event that begins a game."""

    schema_version: str
    data: JsonObject


class Conversation(_Event, tag="conversation"):
    """A message that a player sent."""

    player_id: str
    message: str


class Violation(_Event, tag="communication_violation"):
    """A malformed message that a player sent."""

    player_id: str


class BidAsk(_Event, tag="bid_ask"):
    """A quote that a player sent."""

    round: Number
    agent_id: str
    price: Number
    best_opp_quote_at_post: Json = UNSET


class Trade(_Event, tag="trade"):
    """A round's trade."""

    round: Number
    bid: Number
    ask: Number
    cleared_price: Number


class RunningTotals(Struct, gc=False):
    """Each player's profit so far."""

    payoff_map: dict[str, Number]


class RoundEnd(_Event, tag="round_end"):
    """The event that ends a round."""

    round: Number
    data: RunningTotals


class FinalTotals(Struct, gc=False):
    """Each player's profit at the end."""

    final_payoff_map: dict[str, Number]
    aborted: Json = False


class Final(_Event, tag="final"):
    """The event that ends a game."""

    data: FinalTotals


class _PayoffChange(_Event, tag="payoff_change"):
    """An event that is ignored. Like the next, it is too common to leave to `_read_slowly`."""


class _Snapshot(_Event, tag="propensity_snapshot"):
    pass


Event = (
    Init | Conversation | Violation | BidAsk | Trade | RoundEnd | Final | _PayoffChange | _Snapshot
)
_TYPES = {kind.__struct_config__.tag for kind in get_args(Event)}

_decode = Decoder(Event).decode


def read_event(line: bytes) -> Event | None:
    """Parse one line. An unknown type of event gives None."""
    try:
        event: Event = _decode(line)
    except (ValueError, RecursionError):
        return _read_slowly(line)
    return event


def _read_slowly(line: bytes) -> Event | None:
    """Parse a line that the fast decoder refused.

    The logs come from Python's `json`, which also writes NaN and halves of emoji.
    """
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
