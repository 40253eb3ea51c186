"""The body of `add-checkpoint`, by which a log asks for a cosignature (C2SP `tlog-witness`)."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from arena.core.errors import InputError
from arena.ledger.checkpoint import from_base64, to_base64

MAX_MESSAGE_BYTES = 128 * 2**10
"""The limit on a request or an answer. Sixteen post-quantum signatures fit in it."""

SIZE_TYPE = "text/x.tlog.size"

_REQUEST = re.compile(
    r"old (?P<old>0|[1-9][0-9]{0,18})\n(?P<proof>(?:\S{43}=\n){0,63})\n(?P<note>.+)", re.DOTALL
)


class AddCheckpoint(NamedTuple):
    """A signed checkpoint, with a proof that it extends the log of size `old`."""

    old: int
    proof: Sequence[bytes]
    note: str

    @classmethod
    def read(cls, body: bytes) -> Self:
        try:
            parts = _REQUEST.fullmatch(body.decode())
        except UnicodeDecodeError:
            raise InputError("a request must be in UTF-8") from None
        if parts is None or re.search(r"[\x00-\x09\x0b-\x1f]", parts["note"]):
            raise InputError(
                "a request is `old SIZE`, up to 63 hashes, a blank line and a signed checkpoint"
            )
        proof = [from_base64(node, "the proof") for node in parts["proof"].split()]
        return cls(int(parts["old"]), proof, parts["note"])

    def body(self) -> bytes:
        proof = "".join(f"{to_base64(node)}\n" for node in self.proof)
        return f"old {self.old}\n{proof}\n{self.note}".encode()
