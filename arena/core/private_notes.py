"""Marks and removes private notes: members of an action that no other seat is shown."""

from arena.core.data import JsonObject

PRIVATE = "x-private"
"""The keyword that marks such a member in an action's schema."""


def private_note(schema: JsonObject) -> JsonObject:
    """Mark a member's schema as a private note. The rules must accept an empty one."""
    return {**schema, PRIVATE: True}


def without_private_notes(action: JsonObject, schema: JsonObject) -> JsonObject:
    """The action as a page may show it, given the schema of the turn in which it was sent."""
    private = {
        name
        for form in schema.get("anyOf", [schema])
        for name, member in form.get("properties", {}).items()
        if member.get(PRIVATE)
    }
    return {name: value for name, value in action.items() if name not in private}
