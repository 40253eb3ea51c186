"""Builds attachments: the prompts, raw replies and notes behind a move.

A transcript holds only their hashes.
"""

import json
from collections.abc import Iterable, Sequence

from arena.core.data import JsonObject, exact
from arena.core.errors import InputError
from arena.ledger.canonical import canonical, digest
from arena.ledger.records import fresh_salt, is_confidential

MAX_BYTES = 256 * 1024


def seal_attachments(attached: Iterable[JsonObject], match_id: str, seat: int) -> list[bytes]:
    """Return a salted, canonical line for each attachment. One that does not fit is cut."""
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


def signed_notes(
    attached: Iterable[JsonObject],
    repairs: Sequence[str],
    opened: JsonObject,
    match_id: str,
    seat: int,
    turn: int,
) -> tuple[JsonObject, list[bytes]]:
    """Return the fields that a signer adds to a move's opening, and the attachments it keeps.

    Other seats may get the opening, and its repairs and the number of its attachments would show
    them how the move came about. So in a confidential match it always names exactly one
    attachment, an index of the rest.
    """
    lines = seal_attachments(attached, match_id, seat)
    notes = {"repairs": list(repairs), "attachments": hashes(lines)}
    if not is_confidential(opened):
        return {name: listed for name, listed in notes.items() if listed}, lines
    index = seal_attachments([{"turn": turn, "kind": "index", "content": notes}], match_id, seat)
    return {"attachments": hashes(index)}, lines + index


def listed_in(attachment: JsonObject) -> list[str]:
    """The hashes of the attachments that an index names. Any other kind names none."""
    match attachment:
        case {"kind": "index", "content": {"attachments": list(listed)}}:
            return [each for each in listed if isinstance(each, str)]
    return []
