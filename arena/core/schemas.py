"""Builds JSON Schemas, flattens them for MCP hosts, and draws random values that fit them."""

from collections.abc import Sequence

from arena.core.amounts import read_amount, write_amount, write_decimal
from arena.core.data import Json, JsonObject
from arena.core.draws import Stream

_SAMPLE_MESSAGES = ("", "Hello.", "Let us find a deal.")
_MOST_SAMPLED_ITEMS = 3


def closed_object(required: JsonObject, **optional: JsonObject) -> JsonObject:
    """Build the JSON Schema of an object that has the given members and no others.

    Args:
        required: The schema of each required member, by name.
        **optional: The schema of each optional member.

    Returns:
        The schema, for use in `action_schema`.
    """
    return {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }


def plain_schema(schema: JsonObject) -> JsonObject:
    """Remove `$ref`, titles and optional `null` from a schema, since hosts mishandle them."""
    definitions = schema.get("$defs", {})

    def flatten(node: JsonObject) -> JsonObject:
        node = {key: value for key, value in node.items() if key not in ("$defs", "title")}
        if "$ref" in node:
            return flatten({**definitions[node.pop("$ref").rpartition("/")[2]], **node})
        if node.get("default", ...) is None:
            del node["default"]
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")
        if "anyOf" in node:
            branches = [flatten(each) for each in node.pop("anyOf") if each != {"type": "null"}]
            return {**branches[0], **node} if len(branches) == 1 else {**node, "anyOf": branches}
        if "properties" in node:
            node["properties"] = {name: flatten(each) for name, each in node["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                node[key] = flatten(node[key])
        return node

    return flatten(schema)


def sample(schema: JsonObject, stream: Stream, messages: Sequence[str] = _SAMPLE_MESSAGES) -> Json:
    """Return a random value that fits an action schema, with free text taken from `messages`."""
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return stream.choice(schema["enum"])
    if "anyOf" in schema:
        return sample(stream.choice(schema["anyOf"]), stream, messages)
    if "x-range" in schema:
        low, high, step = (read_amount(schema["x-range"][key]) for key in ("min", "max", "step"))
        amount = low + step * stream.integer(0, (high - low) // step)
        places = len(str(schema["x-range"]["step"]).partition(".")[2])
        return write_decimal(amount, places) if places else write_amount(amount)
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    match kind:
        case "object":
            return {
                name: sample(member, stream, messages)
                for name, member in schema.get("properties", {}).items()
                if name in schema.get("required", ()) or stream.integer(0, 1)
            }
        case "array":
            return _sample_array(schema, stream, messages)
        case "integer":
            low = schema.get("minimum", 0)
            return stream.integer(low, schema.get("maximum", low + 100))
        case "string":
            return stream.choice(messages)[: schema.get("maxLength")]
        case "boolean":
            return bool(stream.integer(0, 1))
        case "null":
            return None
    raise ValueError(f"cannot sample a value of type {kind}")


def _sample_array(schema: JsonObject, stream: Stream, messages: Sequence[str]) -> list[Json]:
    fewest = schema.get("minItems", 0)
    most = fewest + _MOST_SAMPLED_ITEMS
    length = stream.integer(fewest, min(most, schema.get("maxItems", most)))
    if schema.get("uniqueItems") and "enum" in schema["items"]:
        return stream.shuffled(schema["items"]["enum"])[:length]
    return [sample(schema["items"], stream, messages) for _ in range(length)]
