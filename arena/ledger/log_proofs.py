"""Reads and writes proofs that a leaf is in a cosigned checkpoint (C2SP `tlog-proof`)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena.core.errors import InputError, naming
from arena.ledger import merkle
from arena.ledger.checkpoint import from_base64, peek_checkpoint, to_base64

MAX_PROOFS = 64

_HEADER = "c2sp.org/tlog-proof@v1\n"
_PROOF = re.compile(
    r"(?:extra (?P<extra>\S+)\n)?index (?P<index>0|[1-9][0-9]{0,14})\n"
    r"(?P<path>(?:\S{44}\n){0,63})\n(?P<note>.+)",
    re.DOTALL,
)


@dataclass(frozen=True)
class LogProof:
    """An audit path from one leaf to a checkpoint, with that checkpoint's signatures."""

    index: int
    path: Sequence[bytes]
    note: str
    leaf: bytes | None = None
    """The leaf, if the proof carries it. Only the path vouches for it."""

    def root_through(self, leaf: bytes) -> bytes | None:
        """The root of the log that ends with this leaf, if the leaf is under the checkpoint."""
        _, size, root = peek_checkpoint(self.note)
        roots = merkle.proven_roots(leaf, self.index, size, self.path)
        return roots[self.index + 1] if roots.get(size) == root else None

    def __str__(self) -> str:
        extra = f"extra {to_base64(self.leaf)}\n" if self.leaf else ""
        path = "".join(f"{to_base64(node)}\n" for node in self.path)
        return f"{_HEADER}{extra}index {self.index}\n{path}\n{self.note}"


def write_proofs(proofs: Iterable[LogProof]) -> str:
    return "".join(map(str, proofs))


def _read_proof(text: str) -> LogProof:
    parts = _PROOF.fullmatch(text)
    if parts is None:
        raise InputError("it must have an index, a path, a blank line and a checkpoint")
    peek_checkpoint(parts["note"])
    path = [from_base64(node, "its path") for node in parts["path"].split()]
    leaf = from_base64(parts["extra"], "its leaf") if parts["extra"] else None
    return LogProof(int(parts["index"]), path, parts["note"], leaf)


def read_proofs(text: str) -> list[LogProof]:
    """Read one or more proofs, each straight after the one before. Nothing is verified."""
    before, *written = (text.replace("\r\n", "\n").strip() + "\n").split(_HEADER)
    if before or not written:
        raise InputError(f"it does not begin with the line {_HEADER.strip()}")
    if len(written) > MAX_PROOFS:
        raise InputError(f"it holds more than {MAX_PROOFS} proofs")
    proofs = []
    for number, each in enumerate(written, 1):
        with naming(f"proof {number}"):
            proofs.append(_read_proof(each.rstrip() + "\n"))
    return proofs
