"""The function `arena.attest`, with which an auditor signs its verdict on a transcript."""

from typing import Any, NamedTuple

from arena.api.verify import verify
from arena.inputs.data_folder import DataFolder
from arena.inputs.files import StrPath
from arena.referee.opening import utc_now
from arena.verifier.attestation import sign_attestation
from arena.verifier.report import Report


class Attested(NamedTuple):
    """An auditor's signed verdict, with the report behind it."""

    attestation: str
    """One line of text, which any seat may be given."""
    auditor: str
    """The public key that signed it, as `verify` takes it."""
    report: Report
    """The report on the whole transcript. It shows every seat's moves, so it is not for them."""


def attest(transcript: StrPath | bytes, *, data: StrPath | None = None, **options: Any) -> Attested:
    """Verify a match's whole transcript, and sign the verdict as its auditor.

    Args:
        transcript: A path, or the contents of a transcript as text or bytes.
        data: The data folder whose key signs.
        **options: `key`, `receipts` and further evidence, as for `verify`.

    Returns:
        The attestation, the auditor's public key and the report. The verdict is `valid`, or
        `invalid` if the arena signed a transcript that breaks the rules or its own receipts.

    Raises:
        InputError: The transcript is not whole, is damaged, or is not signed by a trusted key.
    """
    report, key = verify(transcript, data=data, **options), DataFolder(data).seat_key()
    return Attested(sign_attestation(report, key, utc_now()), f"key:{key.public.text}", report)
