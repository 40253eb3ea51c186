"""Looks for contradictions among things that an arena signed."""

from collections.abc import Iterator, Sequence

from arena.core.errors import InputError
from arena.ledger import jws
from arena.ledger.rotation import ArenaKey
from arena.verifier.conflicts import Conflict, signed_checkpoint, signed_claim, statements


def two_successors(known: ArenaKey, shown: ArenaKey) -> Conflict | None:
    """Return the evidence, if two histories rotate one key to different keys."""
    successors = {each.old.raw: each for each in known.rotations}
    for rotation in shown.rotations:
        earlier = successors.get(rotation.old.raw, rotation)
        if earlier.new.raw != rotation.new.raw:
            lines = [earlier.line, rotation.line]
            return Conflict(conflict="rotations", key=known.pem.decode(), signed=lines)
    return None


class ContradictionSearch:
    """Compares the checkpoints and receipts that the user gave with one another.

    Any that the arena did not sign is counted in `foreign`, and otherwise ignored.
    """

    def __init__(self, arena: ArenaKey) -> None:
        self._arena = arena
        self.checkpoints: list[str] = []
        self.foreign = 0

    def among_checkpoints(self, notes: Sequence[str]) -> Iterator[Conflict]:
        seen: dict[tuple[str, int], tuple[bytes, str]] = {}
        for note in dict.fromkeys(notes):
            try:
                (origin, size, root), _ = signed_checkpoint(note, self._arena)
            except InputError:
                self.foreign += 1
                continue
            self.checkpoints.append(note)
            first_root, first = seen.setdefault((origin, size), (root, note))
            if first_root != root:
                key = self._arena.pem.decode()
                yield Conflict(conflict="checkpoints", key=key, signed=[first, note])

    def among_receipts(self, receipts: Sequence[str]) -> Conflict | None:
        """Return the first contradiction among the receipts of one match, if any."""
        seen: dict[tuple[object, ...], tuple[object, str]] = {}
        for receipt in receipts:
            try:
                claim, signer = signed_claim(receipt, jws.Kind.RECEIPT, self._arena)
            except InputError:
                self.foreign += 1
                continue
            for place, said in statements(claim).items():
                first_said, first = seen.setdefault((signer.raw, place), (said, receipt))
                if first_said != said:
                    key = self._arena.pem.decode()
                    return Conflict(conflict="receipts", key=key, signed=[first, receipt])
        return None
