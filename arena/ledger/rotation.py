"""Key rotation: an arena's present key together with the keys that it had before."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from arena.core.errors import InputError
from arena.ledger.canonical import from_base64url, to_base64url
from arena.ledger.keys import PublicKey, SigningKey

MAX_ROTATIONS = 100

_MARK = "arena-rotation"
# With spaces and no line break, the claim can be taken for neither a JWS nor a checkpoint.
_ROTATION = re.compile(
    rf"(?P<claim>{_MARK} (?P<old>\S+) (?P<new>\S+) (?P<time>[-0-9T:.Z]{{24}})) "
    r"(?P<by_old>\S+) (?P<by_new>\S+)"
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN PRIVATE KEY-----[^-]+-----END PRIVATE KEY-----")


class Rotation(NamedTuple):
    """One change of an arena's key, signed by both the old key and the new."""

    old: PublicKey
    new: PublicKey
    time: str
    line: str

    @classmethod
    def read(cls, line: str) -> Self:
        """The rotation, if both of its keys signed it."""
        parts = _ROTATION.fullmatch(line)
        if parts is None:
            raise InputError("a rotation is one line: two keys, a time and two signatures")
        old, new = PublicKey.from_text(parts["old"]), PublicKey.from_text(parts["new"])
        for key, signature in (old, parts["by_old"]), (new, parts["by_new"]):
            if not key.signed(parts["claim"].encode(errors="replace"), from_base64url(signature)):
                raise InputError(f"a rotation is not signed by its key {key.fingerprint}")
        return cls(old, new, parts["time"], line)


def _rotations_in(content: bytes) -> list[Rotation]:
    lines = [line.strip() for line in content.decode(errors="replace").splitlines()]
    lines = [line for line in lines if line.startswith(_MARK)]
    if len(lines) > MAX_ROTATIONS:
        raise InputError(f"a key has at most {MAX_ROTATIONS} rotations")
    return [Rotation.read(line) for line in lines]


class ArenaKey(PublicKey):
    """An arena's public key with its rotations, as `arena.pub` holds them.

    Used as a `PublicKey`, it is the present key.
    """

    def __init__(self, raw: bytes, rotations: Sequence[Rotation] = ()) -> None:
        super().__init__(raw)
        self.rotations = list(rotations)
        self.history = [*(each.old for each in rotations), PublicKey(raw)]
        """Every key, oldest first."""
        successors = [each.new.raw for each in rotations]
        if successors != [new.raw for _, new in pairwise(self.history)]:
            raise InputError("the rotations do not lead, one after another, to the key")
        if len({key.raw for key in self.history}) < len(self.history):
            raise InputError("the rotations go back to a key that was retired")

    @classmethod
    def from_pem(cls, pem: bytes) -> Self:
        return cls(PublicKey.from_pem(pem).raw, _rotations_in(pem))

    @property
    def pem(self) -> bytes:
        return super().pem + "".join(f"{each.line}\n" for each in self.rotations).encode()

    def is_or_was(self, key: PublicKey) -> bool:
        return any(key.raw == each.raw for each in self.history)


def with_history(key: PublicKey) -> ArenaKey:
    return key if isinstance(key, ArenaKey) else ArenaKey(key.raw)


class Keyring(SigningKey):
    """An arena's private keys, as `arena.key` holds them. It signs with the present key.

    A match keeps the key that it was opened under, so the retired ones are kept too.
    """

    public: ArenaKey

    def __init__(self, keys: Sequence[SigningKey], rotations: Sequence[Rotation] = ()) -> None:
        """Build a keyring from its keys, newest first, and its rotations, oldest first."""
        super().__init__(keys[0]._key)
        self.public = ArenaKey(keys[0].public.raw, rotations)
        self._keys = {key.public.text: key for key in keys}
        if list(self._keys) != [key.text for key in reversed(self.public.history)]:
            raise InputError("its private keys are not those that its rotations name")

    @classmethod
    def from_pem(cls, pem: bytes) -> Self:
        blocks = _PRIVATE_KEY.findall(pem) or [pem]
        return cls([SigningKey.from_pem(block) for block in blocks], _rotations_in(pem))

    @property
    def file(self) -> bytes:
        lines = "".join(f"{each.line}\n" for each in self.public.rotations)
        return b"".join(key.pem for key in self._keys.values()) + lines.encode()

    def named(self, text: str) -> SigningKey:
        """Return the private key for a present or retired public key."""
        if text not in self._keys:
            raise InputError(
                "this process lacks the match's key; restart it with the newest arena.key"
            )
        return self._keys[text]

    def rotated(self, time: str) -> Self:
        if len(self.public.rotations) >= MAX_ROTATIONS:
            raise InputError(f"a key has at most {MAX_ROTATIONS} rotations")
        new = SigningKey()
        claim = f"{_MARK} {self.public.text} {new.public.text} {time}"
        signatures = (to_base64url(key.sign(claim.encode())) for key in (self, new))
        rotation = Rotation.read(" ".join([claim, *signatures]))
        return type(self)([new, *self._keys.values()], [*self.public.rotations, rotation])
