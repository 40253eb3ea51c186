"""Builders of the JSON Schemas that many games' actions are made of."""

from collections.abc import Iterable

from arena import JsonObject, closed_object


def exactly(value: int | str) -> JsonObject:
    """Return the schema that allows only this value."""
    return {"type": "integer" if isinstance(value, int) else "string", "const": value}


def one_of(names: Iterable[str]) -> JsonObject:
    """Return the schema that allows any of these names."""
    return {"type": "string", "enum": list(names)}


def between(least: int, most: int) -> JsonObject:
    """Return the schema of the integers from `least` to `most`, both included."""
    return {"type": "integer", "minimum": least, "maximum": most}


def typed_action(kind: str, required: JsonObject, **optional: JsonObject) -> JsonObject:
    """Return the schema of an action whose "type" is `kind`, with these other members."""
    return closed_object({"type": exactly(kind), **required}, **optional)
