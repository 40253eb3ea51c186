"""Keeps seats' private notes out of the transcript that spectators get of a public match."""

from collections.abc import Collection, Sequence

import orjson

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.note_references import holds_a_note
from arena.core.private_notes import without_private_notes
from arena.ledger.canonical import canonical
from arena.ledger.chain import Chain
from arena.ledger.records import record_in
from arena.ledger.transcript import join_lines
from arena.verifier.replay import FindMechanism, Replay, mechanism_of


def shown_part(game: Game, seat: int, action: JsonObject) -> JsonObject:
    """Return an action that is about to be applied, without what only its seat may see."""
    rules = game.mechanism
    return without_private_notes(action, rules.action_schema(seat, rules.view(game.state, seat)))


def lines_with_notes(lines: Sequence[bytes], find: FindMechanism) -> dict[int, set[str]]:
    """Name the members that hold a note, by their move's position. Built-in agents have none."""
    first, *rest = (record_in(orjson.loads(line)) for line in lines[:-1])
    joins = (record.event for record in rest if record.event["type"] == "join")
    writers = {join["seat"] for join in joins if join["via"] != "builtin"}
    unread = {
        position: record
        for position, record in enumerate(rest, 1)
        if record.event.get("seat") in writers and "action" in (record.opening or ())
    }
    if not unread:
        return {}
    try:
        mechanism = mechanism_of(first, find(first.event["mechanism"]))
    except InputError:  # without its rules, any move may hold one
        return {position: set() for position in unread}
    replay, followed, noted = Replay(mechanism, Chain(first), first), 0, {}
    for position, record in unread.items():
        list(replay.steps(rest[followed : position - 1]))
        followed = position - 1
        if record.opening and replay.game:
            action = record.opening["action"]
            shown = shown_part(replay.game, record.event["seat"], action)
            private = action.keys() - shown.keys()
            if names := {name for name in private if holds_a_note(action[name])}:
                noted[position] = names
    return noted


def without_members(data: Json, names: Collection[str]) -> Json:
    """Remove members at any depth, since a verdict's counterexample may quote a whole action."""
    if isinstance(data, dict):
        return {key: without_members(item, names) for key, item in data.items() if key not in names}
    return [without_members(item, names) for item in data] if isinstance(data, list) else data


def withholding(lines: Sequence[bytes], positions: Collection[int]) -> str:
    """Return a transcript without some openings, which breaks no hash and no signature."""
    return join_lines(
        canonical({"event": orjson.loads(line)["event"]}) if position in positions else line
        for position, line in enumerate(lines)
    )
