"""Signs and verifies the log's checkpoints, which are C2SP signed notes."""

import base64
import re
from hashlib import sha256
from typing import NamedTuple

from arena.core.errors import InputError
from arena.ledger.keys import PublicKey, SigningKey

MAX_SIGNATURES = 100

_SIGNATURE = re.compile(r"— ([^\s+]+) (\S+)\n")
_NOTE = re.compile(
    rf"(?P<text>(?:[^\n]+\n)+)\n(?P<signatures>(?:{_SIGNATURE.pattern}){{1,{MAX_SIGNATURES}}})"
)
_BODY = re.compile(r"(?P<origin>[^\n]+)\n(?P<size>0|[1-9][0-9]{0,14})\n(?P<root>\S+)\n")


class Checkpoint(NamedTuple):
    """The state of a log: its name, its number of leaves and its Merkle root."""

    origin: str
    size: int
    root: bytes


def _key_id(name: str, key: PublicKey) -> bytes:
    return sha256(name.encode() + b"\n\x01" + key.raw).digest()[:4]


def _from_base64(text: str) -> bytes:
    try:
        data = base64.b64decode(text)
    except ValueError:
        raise InputError("the checkpoint holds bad base64") from None
    if base64.b64encode(data).decode() != text:
        raise InputError("the checkpoint holds base64 that is not canonical")
    return data


def _parts(note: str) -> re.Match[str]:
    parts = _NOTE.fullmatch(note)
    if parts is None:
        raise InputError(f"not a signed note with 1 to {MAX_SIGNATURES} signatures")
    return parts


def verify_note(note: str, name: str, key: PublicKey) -> str:
    """The note's text, if `key` signed it under `name`. Others' signatures are passed over."""
    parts, key_id, signatures = _parts(note), _key_id(name, key), []
    for signer, encoded in _SIGNATURE.findall(parts["signatures"]):
        signature = _from_base64(encoded)
        if len(signature) <= len(key_id):
            raise InputError("the checkpoint holds a signature that is too short")
        if signer == name and signature.startswith(key_id):
            signatures.append(signature.removeprefix(key_id))
    if not (signatures and all(key.signed(parts["text"].encode(), each) for each in signatures)):
        raise InputError(f"the checkpoint is not signed by key {key.fingerprint}")
    return parts["text"]


def sign_checkpoint(key: SigningKey, checkpoint: Checkpoint) -> str:
    origin, size, root = checkpoint
    text = f"{origin}\n{size}\n{base64.b64encode(root).decode()}\n"
    signature = base64.b64encode(_key_id(origin, key.public) + key.sign(text.encode()))
    return f"{text}\n— {origin} {signature.decode()}\n"


def peek_checkpoint(note: str) -> Checkpoint:
    """What a checkpoint says, with the signature unchecked."""
    body = _BODY.fullmatch(_parts(note)["text"])
    if body is None:
        raise InputError("a checkpoint has three lines: origin, size and root")
    return Checkpoint(body["origin"], int(body["size"]), _from_base64(body["root"]))


def verify_checkpoint(note: str, origin: str, key: PublicKey) -> Checkpoint:
    checkpoint = peek_checkpoint(note)
    if checkpoint.origin != origin:
        raise InputError("the checkpoint is of another log")
    verify_note(note, origin, key)
    return checkpoint
