"""Reserves seats for keys, invitations or calls. A confidential match hides the keys."""

from collections.abc import Mapping

from arena.core.data import JsonObject
from arena.ledger.formats import VACANT
from arena.ledger.records import commitment, fresh_salt

BY_INVITATION, BY_CALL = "invitation", "call"
"""What a seat may be reserved for, besides a key."""


def hide_keys(reserved: Mapping[str, str]) -> tuple[dict[str, str], JsonObject]:
    """The reservations with a hash in place of each key, and the openings of those hashes."""
    openings = {
        seat: {"salt": fresh_salt(), "key": holder}
        for seat, holder in reserved.items()
        if holder not in (BY_INVITATION, BY_CALL)
    }
    return {**reserved, **{seat: commitment(each) for seat, each in openings.items()}}, openings


def meets(join: JsonObject, holder: str) -> bool:
    """Whether a join may have a seat that the open event reserves for `holder`."""
    if holder == BY_INVITATION or join["via"] == VACANT:
        return True
    if join["via"] == "called":
        return holder == BY_CALL
    if "salt" in join:
        return holder == commitment({"salt": join["salt"], "key": join.get("key")})
    return holder == join.get("key")
