"""Who may see which openings. Leaving one out breaks no hash and no signature."""

from collections.abc import Sequence
from typing import Literal

import orjson

from arena.core.data import JsonObject
from arena.ledger.canonical import canonical
from arena.ledger.transcript import join_lines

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
