"""Who may see which openings. Leaving one out breaks no hash and no signature."""

from collections.abc import Sequence
from typing import Literal

import orjson

from arena.core.data import JsonObject
from arena.ledger.canonical import canonical
from arena.ledger.chain import opening_shape
from arena.ledger.transcript import Transcript, join_lines

Reader = int | Literal["auditor", "spectator"]
"""A seat, someone who sees everything, or anyone at all."""


def _may_see(reader: Reader, event: JsonObject, opened: JsonObject, played_out: bool) -> bool:
    match event["type"]:
        case "seed":
            # A seed that someone chose is small enough to guess the private seed from.
            return not opened["seeded"]
        case "reveal" if event["turn"] == 0:
            return True
        case "move" | "reveal" if opened["open_moves"] and played_out:
            return reader != "spectator"
    return event.get("seat") == reader


def withholds_from(transcript: Transcript, reader: Reader) -> bool:
    """Whether a copy lacks an opening that its reader is owed."""
    opened, last = transcript.records[0].event, transcript.records[-1].event
    return any(
        opened["disclosure"] == "public" or _may_see(reader, event, opened, last["type"] == "end")
        for event, opening, _ in transcript.records
        if opening is None and opening_shape(event)
    )


def export(lines: Sequence[bytes], reader: Reader) -> str:
    """A finished match's transcript, as far as `reader` may see it."""
    opened = orjson.loads(lines[0])["event"]
    if reader == "auditor" or opened["disclosure"] == "public":
        return join_lines(lines)
    played_out = orjson.loads(lines[-2])["event"]["type"] == "end"

    def redacted(line: bytes) -> bytes:
        data = orjson.loads(line)
        if "opening" not in data or _may_see(reader, data["event"], opened, played_out):
            return line
        return canonical({"event": data["event"]})

    return join_lines(map(redacted, lines))
