"""A record is an event in the chain, with the salted opening that it commits to beside it."""

import secrets
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, explain
from arena.ledger.canonical import canonical, digest

_random_bytes = secrets.SystemRandom().randbytes


class Record(NamedTuple):
    event: JsonObject
    opening: JsonObject | None
    head: str
    """The event's hash, which the next event names as `prev`."""


def fresh_salt() -> str:
    return _random_bytes(16).hex()


def commitment(opening: Mapping[str, Any]) -> str:
    return digest(canonical(opening))


def write_line(event: bytes, opening: bytes | None) -> bytes:
    """A transcript's line, from the canonical bytes of its parts."""
    if opening is None:
        return b'{"event":%b}' % event
    return b'{"event":%b,"opening":%b}' % (event, opening)


def record_in(line: JsonObject) -> Record:
    return Record(line["event"], line.get("opening"), commitment(line["event"]))


def log_leaf(kind: str, match_id: str, head: str) -> bytes:
    """A match's leaf in the log. Its kind is "open", "end" or "abort"."""
    return canonical({"type": kind, "match": match_id, "head": head})


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def check_shape(shape: type, data: Json) -> None:
    """Raise InputError unless `data` has one of the shapes in `arena.ledger.formats`."""
    try:
        _adapter(shape).validate_python(data)
    except ValidationError as error:
        raise InputError(explain(error)) from None
