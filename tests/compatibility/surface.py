"""Describes what a program can call, as JSON Schemas, and finds where a later version breaks it.

A release promises its commands, tools, routes, plugins and plan keys. Of the Python names, it
promises only those that the manual or the examples show.
"""

import dataclasses
import inspect
import re
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

from typer.main import get_command

import arena
import arena.testing
from arena.cli.main import app
from arena.cli.serve import arena_in
from arena.experiments.plans.plan_file import PlanFile
from arena.server.app import create_app
from tests.support.reference import ROOT

_PLAIN = (bool, int, float, str)
_FLOORS = ("minimum", "exclusiveMinimum", "minItems", "minLength")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxItems", "maxLength")
_PROSE = ("description", "title", "examples")


def _arguments(described):
    """A schema from (name, position, is required, default) of each argument."""
    properties = {
        name: ({} if position is None else {"position": position})
        | ({"default": default} if type(default) in _PLAIN else {})
        for name, position, _, default in described
    }
    return {"properties": properties, "required": [each[0] for each in described if each[2]]}


def _signature(function):
    described = []
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        name = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, each.name)
        is_placed = each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        is_required = each.default is each.empty and name == each.name
        described.append((name, position if is_placed else None, is_required, each.default))
    return _arguments(described)


def _members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("arena")]
    names = {each for base in ours for each in [*vars(base), *inspect.get_annotations(base)]}
    for member in sorted(each for each in names if not each.startswith(("_", "model_"))):
        found = getattr(kind, member, None)
        yield f"{name}.{member}", _signature(found) if inspect.isroutine(found) else {}
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    is_made = is_record or any("__init__" in vars(base) for base in ours)
    # A method that becomes abstract breaks every subclass, as a new required argument would.
    yield f"{name} subclass", {"required": sorted(getattr(kind, "__abstractmethods__", ()))}
    yield name, _signature(kind) if is_made else {}


def _python():
    for module in arena, arena.testing:
        for name in module.__all__:
            found, name = getattr(module, name), f"python {module.__name__}.{name}"
            if inspect.isclass(found):
                yield from _members(name, found)
            else:
                yield name, _signature(found) if inspect.isroutine(found) else {}


def _commands(name, command):
    placed = [each for each in command.params if each.param_type_name == "argument"]
    described = [(f"#{n}", n, each.required, each.default) for n, each in enumerate(placed)]
    described += [
        (flag, None, each.required, each.default)
        for each in command.params
        if each not in placed
        for flag in [*each.opts, *each.secondary_opts]
    ]
    yield f"command {name}", _arguments(described)
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _bare(schema, definitions=None, within=()):
    """Without prose, and with references written out."""
    if isinstance(schema, list):
        return [_bare(each, definitions, within) for each in schema]
    if not isinstance(schema, dict):
        return schema
    definitions = schema.get("$defs", definitions)
    if reference := schema.get("$ref", "").rpartition("/")[2]:
        if reference in within:
            return {}
        return _bare(definitions[reference], definitions, (*within, reference))
    return {
        key: {name: _bare(inner, definitions, within) for name, inner in value.items()}
        if key == "properties"
        else _bare(value, definitions, within)
        for key, value in schema.items()
        if key not in (*_PROSE, "$defs")
    }


def _server():
    with tempfile.TemporaryDirectory() as data, arena_in(Path(data), None) as operations:
        for name, operation in operations.by_name.items():
            yield f"tool {name}", _bare(operation.schema)
        for route in create_app(operations, ["http://127.0.0.1"]).routes:
            for method in getattr(route, "methods", None) or ["ANY"]:
                yield f"route {method} {route.path}", {}


def surface():
    plugins = {
        f"plugin {group} {point.name}": {}
        for group in entry_points().groups
        if group.startswith("arena.")
        for point in entry_points(group=group)
    }
    found = dict([*_python(), *_commands("arena", get_command(app)), *_server()])
    return dict(sorted((found | plugins | {"plan": _bare(PlanFile.model_json_schema())}).items()))


def _words_shown():
    """The words in the manual's code blocks and code spans, and in the examples."""
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    code = [path.read_text("utf-8") for path in (ROOT / "examples").rglob("*.py")]
    for page in pages:
        code += re.findall(r"```.*?```|`[^`]+`", page.read_text("utf-8"), re.DOTALL)
    return set(re.findall(r"\w+", " ".join(code)))


def documented(entries):
    """Leave out the Python names that the docs do not show."""
    words = _words_shown() | {"python", "arena", "subclass"}
    return {
        name: schema
        for name, schema in entries.items()
        if not name.startswith("python ") or set(re.findall(r"\w+", name)) <= words
    }


def breaks(old, new, where=""):
    """Why something that `old` accepted is refused by `new`, or means something else."""
    for key in ("position", "default"):
        if key in old and old[key] != new.get(key):
            yield f"{where}: its {key} was {old[key]}"
    if "anyOf" in old or "anyOf" in new:
        for was in old.get("anyOf", [old]):
            was = {key: value for key, value in was.items() if key != "default"}
            if all(any(breaks(was, now)) for now in new.get("anyOf", [new])):
                yield f"{where}: no longer takes {was}"
        return
    for name, was in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from breaks(was, new["properties"][name], f"{where} {name}")
        else:
            yield f"{where} {name}: is gone"
    for name in set(new.get("required", ())) - set(old.get("required", ())):
        yield f"{where} {name}: is now required"
    for key, now in new.items():
        was = old.get(key)
        if key in ("items", "additionalProperties") and isinstance(now, dict) and was is not False:
            yield from breaks(was if isinstance(was, dict) else {}, now, f"{where} {key}")
        elif (
            (key in _FLOORS and (was is None or now > was))
            or (key in _CEILINGS and (was is None or now < was))
            or (key == "enum" and (was is None or any(each not in now for each in was)))
            or (key in ("type", "const", "pattern") and now != was)
            or (key == "additionalProperties" and now is False and was is not False)
        ):
            yield f"{where}: its {key} was {was}, and is {now}"
