"""Finds an agent's answer among the parts that it sends over A2A."""

import re
from collections.abc import Iterable, Sequence

import orjson
from a2a.helpers import get_data_parts, get_text_parts
from a2a.types import Artifact, Message, Part

from arena.client.connection import whole_numbers
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError
from arena.core.repair import repair_form

_MOST_DATA_PARTS = 100
_THINKING = re.compile(r"(?:\w+[_:./ -])?(?:thoughts?|thinking|reasoning|scratchpad)", re.I)
_NAMES_A_KIND = re.compile(r"(?:\w+[_:./-])?(?:type|kind|phase|channel)")
_OTHER_INTERNAL_KINDS = re.compile(
    r"commentary|analysis|(?:function|tool)_(?:call|response|result)"
)
# Data that is no action may have these members too.
_COMMON_KEYS = {"type", "message", "text"}
_NOTHING, _OTHER_DATA, _WORDS, _TEXT_WITH_AN_OBJECT, _FAULTY_ACTION, _ACTION = range(6)


def is_internal(holder: Part | Message | Artifact) -> bool:
    """Whether content is marked as reasoning or a tool call, as by ADK's `adk_thought: true`."""
    if isinstance(holder, Artifact) and _THINKING.fullmatch(holder.name):
        return True
    for key, value in holder.metadata.items():
        if value in (True, "true") and _THINKING.fullmatch(key):
            return True
        is_a_kind = isinstance(value, str) and _NAMES_A_KIND.fullmatch(key)
        if is_a_kind and (
            _THINKING.fullmatch(str(value)) or _OTHER_INTERNAL_KINDS.fullmatch(str(value))
        ):
            return True
    return False


def spoken_parts(holder: Message | Artifact) -> list[Part]:
    """Return the parts that are meant for the caller."""
    return [] if is_internal(holder) else [each for each in holder.parts if not is_internal(each)]


def _rank_of(data: Json, schema: JsonObject | None) -> int:
    if schema is None or repair_form(data, schema).has_form:
        return _ACTION
    forms = schema.get("anyOf", [schema])
    members = {name.casefold() for form in forms for name in form.get("properties", ())}
    keys = {key.casefold() for key in data} if isinstance(data, dict) else set()
    return _FAULTY_ACTION if keys & {*members, "action"} - _COMMON_KEYS else _OTHER_DATA


def _best_in(parts: Sequence[Part], schema: JsonObject | None) -> tuple[int, Json]:
    sent = get_data_parts(parts)
    if len(sent) > _MOST_DATA_PARTS:
        raise InputError(f"the answer has over {_MOST_DATA_PARTS} data parts")
    distinct = {orjson.dumps(each, option=orjson.OPT_SORT_KEYS): each for each in sent}
    data = [(_rank_of(each, schema), each) for each in map(whole_numbers, distinct.values())]
    best_rank = max((rank for rank, _ in data), default=_NOTHING)
    if best_rank < _FAULTY_ACTION and (text := "".join(get_text_parts(parts))):
        return _TEXT_WITH_AN_OBJECT if "{" in text else _WORDS, text
    best = [each for rank, each in data if rank == best_rank]
    # Several are given as text, which the referee refuses with the reason.
    return best_rank, best[0] if len(best) == 1 else b"\n".join(map(orjson.dumps, best)).decode()


def reply_in(places: Iterable[Sequence[Part]], schema: JsonObject | None) -> Json:
    """Return the content that looks most like an action of this schema. A tie goes to the first."""
    return max((_best_in(parts, schema) for parts in places), key=lambda found: found[0])[1]
