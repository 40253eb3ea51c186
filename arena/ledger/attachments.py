"""What lies behind a move: prompts, raw replies, notes. A transcript holds only their hashes."""

import json
from collections.abc import Iterable

from arena.core.data import JsonObject, exact
from arena.core.errors import InputError
from arena.ledger.canonical import canonical, digest
from arena.ledger.records import fresh_salt

MAX_BYTES = 256 * 1024


def seal_attachments(attached: Iterable[JsonObject], match_id: str, seat: int) -> list[bytes]:
    """A salted, canonical line for each. What is too long, or not JSON, is kept as cut text."""
    lines = []
    for each in attached:
        line = {"salt": fresh_salt(), "match": match_id, "seat": seat, **each}
        try:
            encoded = canonical({**line, "content": exact(each["content"])})
        except InputError:
            encoded = b""
        if not 0 < len(encoded) <= MAX_BYTES:
            try:
                text = json.dumps(each["content"], default=repr)
            except (TypeError, ValueError, RecursionError):
                text = type(each["content"]).__name__
            encoded = canonical({**line, "content": text[: MAX_BYTES // 4], "cut": True})
        lines.append(encoded)
    return lines


def hashes(lines: Iterable[bytes]) -> list[str]:
    return [digest(line) for line in lines]
