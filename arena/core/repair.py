"""Reads an action out of a reply. Repairs change only its form, never an amount or a choice."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from arena.core.arguments import is_blank, kinds_in, spelled_choice, unquote
from arena.core.data import Json, JsonObject, exact, read_json, read_json_at
from arena.core.errors import InputError, MalformedReply
from arena.core.reasoning import Markers

MAX_REPLY_CHARACTERS = 200_000

# Whatever may have been meant as an object, however it is quoted or wherever it is cut off.
_OBJECT_BEGINS = re.compile(r"\{\s*+(?:[\"'`\\\u00ab\u2018-\u201f}]|\w++\s*+[:=]|\w*+\s*+\Z)")
_ONLY_A_FENCE = re.compile(r"[\s`.*]*+\Z")
_WHOLE_NUMERAL = re.compile(r"\s*(-?[0-9]{1,15})(?:\.0+)?\s*")
_WRAPPERS = {"action", "op", "turn"}
_TYPES: dict[str, type | tuple[type, ...]] = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": (int, str),
    "boolean": bool,
    "null": type(None),
}
_ONE_OBJECT = "answer with exactly one JSON object"


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether an object begins a line or ends the reply, and so is not inside a sentence."""
    line = text[max(0, start - 20) : start].rpartition("\n")[2]
    return line.strip() in ("", "```", "```json") or _ONLY_A_FENCE.match(text, end) is not None


def _objects_in(text: str) -> Iterator[JsonObject]:
    """The objects outside any reasoning. A tag inside an object is only part of a message."""
    found: list[JsonObject | InputError] = []
    marks, at = Markers(text), 0
    before_heading: int | None = None  # how many were found before a heading of reasoning
    is_thinking, is_readable = False, True
    brace = _OBJECT_BEGINS.search(text)
    while True:
        if brace and brace.start() < at:
            brace = _OBJECT_BEGINS.search(text, at)
        mark = marks.first_from(at)
        if brace and is_readable and (mark is None or brace.start() < mark.start):
            try:
                value, at = read_json_at(text, brace.start())
            except InputError as error:
                value, at, is_readable = error, brace.end(), False
            if is_thinking and is_readable and not _stands_alone(text, brace.start(), at):
                value = InputError("a JSON object seems to be part of your reasoning")
            found.append(value)
            continue
        if mark is None:
            break
        at = mark.end
        if mark.kind == "begin" and is_readable:
            if (end := marks.end_of(mark)) is None:
                raise MalformedReply(f"the reply ends while still reasoning; {_ONE_OBJECT}")
            at, mark = end.end, end if end.kind == "final" else mark
        if mark.kind in ("end", "final"):  # some servers leave out the opening mark
            found, before_heading, is_thinking, is_readable = [], None, False, True
        elif mark.kind == "heading" and is_readable:
            before_heading = len(found) if before_heading is None else before_heading
            is_thinking |= mark.name != "possible"
        elif mark.kind == "answer" and before_heading is not None:
            del found[before_heading:]
            before_heading, is_thinking, is_readable = None, False, True
    for each in found:
        if isinstance(each, InputError):  # it might have been the move, so no other is taken
            raise MalformedReply(f"{each}; {_ONE_OBJECT}")
        yield each


def read_reply(
    reply: object, may_repair: bool, limit: int | None = MAX_REPLY_CHARACTERS
) -> tuple[Json, list[str]]:
    """The action in a reply, and the names of the repairs that it took."""
    try:
        if not isinstance(reply, str):
            return exact(reply), []
        if limit and len(reply) > limit:
            raise InputError(f"a reply holds at most {limit:,} characters")
        try:
            whole = read_json(reply)
        except InputError as error:
            if not may_repair:
                raise InputError(f"{error}; {_ONE_OBJECT} and nothing else") from None
        else:
            if not (may_repair and isinstance(whole, str)):
                return exact(whole), []
            reply = whole
        objects = [exact(each) for each in _objects_in(reply)]
        if len(set(map(repr, objects))) != 1:
            raise InputError(f"the reply holds {len(objects)} JSON objects; {_ONE_OBJECT}")
        return objects[0], ["surrounding_text"]
    except InputError as error:
        raise MalformedReply(str(error)) from None


def _only_match(written: str, names: Iterable[Json]) -> str | None:
    def bare(name: str) -> str:
        # A separator next to a digit may be a sign or part of a number, so it stays.
        return re.sub(r"(?<![0-9])[\s_-]+(?![0-9])|\s+", "", name.casefold())

    known = [name for name in names if isinstance(name, str)]
    if written in known:
        return written
    alike = [name for name in known if bare(name) == bare(written)]
    return alike[0] if len(alike) == 1 else None


class RepairResult(NamedTuple):
    """An action after repair, with the names of the repairs that were made."""

    action: Json
    repairs: list[str]
    has_form: bool
    """Whether its keys and types fit the schema. If so, a refusal is a matter of the rules."""


class _Repairer:
    """Repairs one action against a schema, and records what it changed."""

    def __init__(self) -> None:
        self.repairs: list[str] = []
        self.has_form = True

    def _note(self, repair: str) -> None:
        if repair not in self.repairs:
            self.repairs.append(repair)

    def repair_value(self, value: Json, schema: JsonObject) -> Json:
        if "anyOf" in schema:
            tried = [repair_form(value, branch, unwrap=False) for branch in schema["anyOf"]]
            best = min(tried, key=lambda each: (not each.has_form, len(each.repairs)))
            self.has_form &= best.has_form
            for repair in best.repairs:
                self._note(repair)
            return best.action
        kinds, sent = kinds_in(schema), value
        if "enum" in schema and not kinds:
            value = spelled_choice(value, schema["enum"])
        elif isinstance(value, str) and "string" not in kinds:
            value = unquote(value, {"boolean", "array", "object"}.intersection(kinds))
        if value is not sent:
            self._note("json_as_text")
        if isinstance(value, str):
            value = self._repair_text(value, schema, kinds)
        elif type(value) is int and str(value) in schema.get("enum", ()):
            self._note("spelling")
            value = str(value)
        elif isinstance(value, dict) and "properties" in schema:
            value = self._repair_object(value, schema)
        elif isinstance(value, list) and "items" in schema:
            value = [self.repair_value(item, schema["items"]) for item in value]
        is_of_kind = any(isinstance(value, _TYPES[kind]) for kind in kinds)
        if kinds and (not is_of_kind or (isinstance(value, bool) and "boolean" not in kinds)):
            self.has_form = False
        return value

    def _repair_text(self, text: str, schema: JsonObject, kinds: list[str]) -> Json:
        allowed = [schema["const"]] if "const" in schema else schema.get("enum", ())
        if name := _only_match(text, allowed):
            if name != text:
                self._note("spelling")
            return name
        if "integer" in kinds and (numeral := _WHOLE_NUMERAL.fullmatch(text)):
            self._note("numeral_as_text")
            return int(numeral[1])
        self.has_form &= "const" not in schema
        return text

    def _repair_object(self, value: JsonObject, schema: JsonObject) -> JsonObject:
        properties, repaired = schema["properties"], {}
        for key, item in value.items():
            name = _only_match(key, properties)
            member = None if name is None else properties[name]
            if name not in schema.get("required", ()) and is_blank(item, member):
                self._note("blank_member")
                continue
            if name is None or (name != key and (name in value or name in repaired)):
                self.has_form, repaired[key] = False, item
                continue
            if name != key:
                self._note("spelling")
            repaired[name] = self.repair_value(item, properties[name])
        self.has_form &= repaired.keys() >= set(schema.get("required", ()))
        return repaired


def repair_form(action: Json, schema: JsonObject, unwrap: bool = True) -> RepairResult:
    """Respell names that match exactly one in the schema, unquote values, and drop blank ones."""
    repairer = _Repairer()
    repaired = RepairResult(
        repairer.repair_value(action, schema), repairer.repairs, repairer.has_form
    )
    is_wrapped = isinstance(action, dict) and "action" in action and action.keys() <= _WRAPPERS
    if unwrap and is_wrapped and not repaired.has_form:
        inner = repair_form(action["action"], schema, unwrap=False)
        return inner._replace(repairs=["wrapper", *inner.repairs])
    return repaired
