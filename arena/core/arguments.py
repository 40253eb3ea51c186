"""Reads a tool's arguments in the loose forms that MCP hosts really send.

Hosts quote numbers and booleans, send lists and objects as JSON text, and write null or "" for
what they leave out. Only the form is changed here, and never an amount. What fits no reading is
left as it was sent, so that the check which follows can name the fault.
"""

from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal

from arena.core.data import MAX_DEPTH, Json, JsonObject, exact, read_json
from arena.core.errors import InputError

_BOOLEANS = {"true": True, "false": False}
_KINDS = {dict: "object", list: "array", int: "integer"}
_GUESSED_KINDS = ("object", "array", "integer", "boolean", "null")
_LIMITS_ON_TEXT = {"const", "enum", "minLength", "pattern"}


def kinds_in(schema: JsonObject) -> list[str]:
    """The JSON types that a schema allows, or none if it does not say."""
    if "anyOf" in schema:
        return [kind for branch in schema["anyOf"] for kind in kinds_in(branch)]
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else list(kinds)


def unquote(text: str, kinds: Collection[str]) -> Json:
    """The value of one of these JSON types that the text spells, or else the text itself.

    A decimal such as "12.50" stays text, because that is how exact amounts are written.
    """
    if "boolean" in kinds and text.strip().lower() in _BOOLEANS:
        return _BOOLEANS[text.strip().lower()]
    with suppress(InputError):
        value = exact(parsed := read_json(text))
        kind = "null" if value is None else _KINDS.get(type(value))
        if kind in kinds or ("number" in kinds and type(parsed) in (int, Decimal)):
            return value
    return text


def is_blank(value: Json, schema: JsonObject | None) -> bool:
    """Whether a member is null or "" although its schema allows neither, or it has no schema."""
    if schema is None or value not in (None, ""):
        return value in (None, "")
    if "anyOf" in schema:
        return all(is_blank(value, branch) for branch in schema["anyOf"])
    kinds = kinds_in(schema)
    if value is None:
        return bool(kinds) and "null" not in kinds
    is_free_text = kinds in ([], ["string"], ["string", "null"])
    return not is_free_text or bool(schema.keys() & _LIMITS_ON_TEXT)


def _is_left_out(value: Json, schema: JsonObject) -> bool:
    """Whether an optional argument's value is only a host's way of leaving it out."""
    if value == "":  # free text may be emptied on purpose, where its default is not empty
        return is_blank(value, schema) or not schema.get("default")
    if value == []:
        return bool(schema.get("minItems"))
    if isinstance(value, dict) and schema.get("required"):
        return all(member in (None, "") for member in value.values())
    return value is None


def _read(value: Json, schema: JsonObject, guess: bool, depth: int) -> Json:
    if depth > MAX_DEPTH:  # each layer of text may hold another
        raise InputError(f"the data is nested more than {MAX_DEPTH} deep")
    kinds = kinds_in(schema)
    if not (kinds or guess):
        return value
    if isinstance(value, str) and kinds != ["string"]:
        value = unquote(value, [*kinds, "null"] if kinds else _GUESSED_KINDS) if value else None
    if not isinstance(value, dict | list):
        return value
    fitting = [each for each in schema.get("anyOf", ()) if _KINDS[type(value)] in kinds_in(each)]
    schema = fitting[0] if len(fitting) == 1 else schema
    if isinstance(value, list):
        return [_read(item, schema.get("items", {}), guess, depth + 1) for item in value]
    return _read_members(value, schema, guess, depth)


def _read_members(members: JsonObject, schema: JsonObject, guess: bool, depth: int) -> JsonObject:
    others = schema.get("additionalProperties")
    unnamed = others if isinstance(others, dict) else {}
    read = {}
    for name, value in members.items():
        member = schema.get("properties", {}).get(name, unnamed)
        if not (member or guess or "properties" in schema):
            read[name] = value  # in an object of any shape, null or "" may mean something
            continue
        value = _read(value, member, guess, depth + 1)
        if name in schema.get("required", ()) or not _is_left_out(value, member):
            read[name] = value
    return read


def spelled_choice(value: Json, choices: list[Json]) -> Json:
    """Return the enum's choice that a quoted value stands for, or else the value itself."""
    if value in choices:
        return value
    with suppress(InputError):
        guessed = _read(value, {}, guess=True, depth=0)
        if guessed is not None and repr(guessed) in map(repr, choices):  # since True == 1
            return guessed
    return value


def read_arguments(arguments: JsonObject, schema: JsonObject, guess: bool = False) -> JsonObject:
    """Convert arguments to the form that a schema asks for. The schema has no `$ref`.

    Where the schema names no type, "5" may be a number or a name. It is left as it is, unless
    `guess` is set.
    """
    return _read_members(exact(arguments), schema, guess, 0)
