"""The notes that the arena records beside a move: refusals, repairs and attachments."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from arena.core.data import JsonObject
from arena.ledger import formats
from arena.ledger.attachments import hashes, seal_attachments
from arena.ledger.transcript import join_lines


class Notes(NamedTuple):
    """The notes on how one move or default came about."""

    refused: Mapping[str, int] = {}
    attached: Sequence[JsonObject] = ()
    repairs: Sequence[str] = ()
    cause: formats.DefaultReason | None = None


def with_attachment(notes: Notes | None, turn: int, kind: str, content: object) -> Notes:
    """Add an attachment to the notes."""
    notes = notes or Notes()
    attachment = {"turn": turn, "kind": kind, "content": content}
    return notes._replace(attached=[*notes.attached, attachment])


def with_repairs(notes: Notes | None, repairs: Sequence[str], turn: int, reply: object) -> Notes:
    """Add repairs to the notes, and attach the reply as it was sent."""
    return with_attachment(notes, turn, "reply", reply)._replace(repairs=repairs)


def write_notes(event: JsonObject, notes: Notes, match_id: str) -> bytes | None:
    """Put the notes in the event, and return the attachments that they name, as JSON Lines."""
    lines = seal_attachments(notes.attached, match_id, event["seat"])
    written = {
        "refused": dict(notes.refused),
        "repairs": list(notes.repairs),
        "extracted": any(each["kind"] == "prose" for each in notes.attached),
        "cause": notes.cause,
        "attachments": hashes(lines),
    }
    event["notes"] = {key: value for key, value in written.items() if value}
    return join_lines(lines).encode() or None
