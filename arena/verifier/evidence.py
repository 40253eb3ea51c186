"""The keys and other evidence that the user gives to the verifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.core.data import JsonObject
from arena.ledger.keys import PublicKey
from arena.ledger.rotation import ArenaKey, with_history


class SeatKey(NamedTuple):
    """A key that is known to have played: in a numbered seat, under a name, or in any seat."""

    key: PublicKey
    holder: int | str | None = None


@dataclass(frozen=True)
class Evidence:
    """The trusted keys, receipts and checkpoints against which a transcript is verified."""

    keys: Sequence[PublicKey] = ()
    """The trusted arena keys. The keys that each was rotated from are trusted too."""
    keys_are_required: bool = True
    """Whether another arena's transcript is invalid, or only not trusted."""
    receipts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The receipts that seats kept, by match id."""
    values: Mapping[str, Sequence[JsonObject]] = field(default_factory=dict)
    """Openings of seats' own values, by match id."""
    attachments: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The hashes of attachments at hand, by match id."""
    about_one_match: bool = True
    """Whether receipts and values that all name other matches are a fault in this one."""
    checkpoints: Sequence[str] = ()
    consistency_proofs: Sequence[JsonObject] = ()
    seat_keys: Sequence[SeatKey] = ()
    attachment_indexes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What each attachment of kind `index` lists, by its own hash."""

    def trusts(self, key: PublicKey) -> bool:
        return any(key.raw == each.raw for each in self.keys) or self.has_retired(key)

    def has_retired(self, key: PublicKey) -> bool:
        return key.raw != self.arena_with(key).raw

    def arena_with(self, key: PublicKey) -> ArenaKey:
        """The longest trusted history that `key` is in, or else that key alone."""
        known = [each for each in self.keys if isinstance(each, ArenaKey) and each.is_or_was(key)]
        return max(known, key=lambda each: len(each.history), default=None) or with_history(key)

    def vouches_for(self, arena: ArenaKey) -> bool:
        """Whether an arena's key is trusted, or succeeds a trusted key that is not retired."""
        return self.trusts(arena) or any(
            arena.is_or_was(key) and not self.has_retired(key) for key in self.keys
        )
