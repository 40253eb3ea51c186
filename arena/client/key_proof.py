"""Proves that a caller holds a key, which lets it read a private match that reserves it a seat."""

from contextlib import suppress

from arena.core.errors import InputError
from arena.ledger.canonical import canonical, from_base64url, to_base64url
from arena.ledger.keys import PublicKey, SigningKey


def _signed_bytes(match_id: str) -> bytes:
    """Return what a proof signs. No JWS begins with a bracket, so it cannot pass for one."""
    return canonical(["arena-read", match_id])


def make_key_proof(key: SigningKey, match_id: str) -> str:
    """Return the `key_proof` argument of get_match. `match_id` is exactly what that call sends."""
    return f"{key.public.text}.{to_base64url(key.sign(_signed_bytes(match_id)))}"


def proven_key(proof: str, match_id: str) -> str | None:
    """Return the key that made the proof, or None if the proof is invalid."""
    key, _, signature = proof.partition(".")
    with suppress(InputError):
        if PublicKey.from_text(key).signed(_signed_bytes(match_id), from_base64url(signature)):
            return key
    return None
