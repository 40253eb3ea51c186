"""The `arena mechanisms` command."""

import json
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.output import console, heading, print_json, say, show_table
from arena.core.catalog import agent_names, find_mechanism, mechanism_names
from arena.core.data import JsonObject
from arena.core.inert import inert
from arena.core.mechanism import AnyMechanism, configure
from arena.core.schemas import plain_schema


def _entry(kind: type[AnyMechanism]) -> JsonObject:
    return {
        "name": kind.name,
        "version": kind.version,
        "seats": kind.default_seats,
        "seat_range": kind.seat_range,
        "summary": kind.summary(),
        "baseline": kind.baseline,
        "claims": sorted(kind.claims),
    }


def _explain(kind: type[AnyMechanism], as_json: bool) -> None:
    rules, schema = configure(kind, {}).rules(), plain_schema(kind.params_type.model_json_schema())
    if as_json:
        print_json([{**_entry(kind), "rules": rules, "silence": kind.silence, "params": schema}])
        return
    console.print(inert(rules, keep_lines=True))
    heading("Parameters")
    rows = [
        (name, json.dumps(field["default"]) if "default" in field else "", field.get("description"))
        for name, field in schema["properties"].items()
    ]
    show_table(("Name", "Default (JSON)", "Meaning"), rows)
    console.print()
    say(f"Seats: {kind.seat_range[0]} to {kind.seat_range[1]}. Baseline agent: {kind.baseline}.")
    say(f"If a seat gives no valid move in time, {kind.silence}.")
    say(f"Properties that it claims: {', '.join(sorted(kind.claims)) or 'none'}.")


def mechanisms(
    name: Annotated[str | None, typer.Argument(help="A mechanism to explain.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the mechanisms, or explain one."""
    from arena.inputs.user_code import load_mechanism

    if name:
        _explain(load_mechanism(name), as_json)
        return
    entries = [_entry(find_mechanism(each)) for each in mechanism_names()]
    if as_json:
        print_json(entries)
        return
    rows = [(entry["name"], entry["seats"], entry["summary"]) for entry in entries]
    show_table(("Mechanism", "Seats", "What it is"), rows)
    console.print()
    say(f"Built-in agents: {', '.join(agent_names())}")
