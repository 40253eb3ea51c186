"""Reads the attestations and auditors' keys that a user names."""

from collections.abc import Sequence
from pathlib import Path

from arena.core.errors import InputError, naming
from arena.inputs.data_folder import read_public_key
from arena.inputs.files import StrPath, StrPaths, files_in, read_text_file
from arena.ledger.keys import PublicKey
from arena.verifier.attestation import Attestations, claim_in


def _auditors_key(written: StrPath) -> PublicKey:
    """Read a key as `arena key` prints it, or from a file that holds that text or PEM."""
    if isinstance(written, str) and written.startswith("key:"):
        with naming("--auditor"):
            return PublicKey.from_text(written.removeprefix("key:").strip())
    with naming(written):
        text = read_text_file(Path(written)).strip()
        if text.startswith("key:"):
            return PublicKey.from_text(text.removeprefix("key:"))
    return read_public_key(Path(written))


def read_attestations(
    places: StrPaths | None, auditors: StrPath | Sequence[StrPath] | None
) -> Attestations:
    """Read files of attestations, one on each line, and the keys of the auditors to trust."""
    signed = []
    for path in files_in(places, ".attestation"):
        with naming(f"{path} is not an attestation, as `arena attest` writes"):
            lines = read_text_file(path).split()
            for line in lines or [""]:
                claim_in(line)
        signed += lines
    keys = [auditors] if isinstance(auditors, str | Path) else auditors or []
    if bool(signed) != bool(keys):
        raise InputError("give both --attestation and --auditor, the key that must have signed it")
    return Attestations(signed, [_auditors_key(key) for key in keys])
