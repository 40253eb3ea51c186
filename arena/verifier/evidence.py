"""What the verifier's user brings. Nothing in a transcript is trusted unless this vouches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.core.data import JsonObject
from arena.ledger.keys import PublicKey


class SeatKey(NamedTuple):
    """A key that is known to have played: in a numbered seat, under a name, or in any seat."""

    key: PublicKey
    holder: int | str | None = None


@dataclass(frozen=True)
class Evidence:
    keys: Sequence[PublicKey] = ()
    keys_are_required: bool = True
    """Whether another arena's transcript is invalid, or only not trusted."""
    receipts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By match id."""
    values: Mapping[str, Sequence[JsonObject]] = field(default_factory=dict)
    """Openings of seats' own values, by match id."""
    attachments: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The hashes of attachments at hand, by match id."""
    about_one_match: bool = True
    """Whether receipts and values that all name other matches are a fault in this one."""
    checkpoints: Sequence[str] = ()
    consistency_proofs: Sequence[JsonObject] = ()
    seat_keys: Sequence[SeatKey] = ()
