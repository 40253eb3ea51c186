"""The verifier, over files."""

from collections.abc import Sequence
from pathlib import Path

from arena.client.files import Place, Places, gather_evidence, read_transcript_file
from arena.core.errors import InputError
from arena.referee.user_code import MechanismSpec, finder
from arena.verifier.evidence import Evidence
from arena.verifier.replay import FindMechanism
from arena.verifier.report import Report, Status
from arena.verifier.verify import verify_transcript


def verify_file(path: Path, evidence: Evidence, find: FindMechanism) -> Report:
    try:
        content = read_transcript_file(path)
    except InputError as error:
        return Report(Status.UNREADABLE, str(error))
    return verify_transcript(content, evidence, find)


def verify(
    transcript: Place | bytes,
    *,
    key: Places | None = None,
    receipts: Places | None = None,
    checkpoint: Places | None = None,
    seat_key: Place | Sequence[Place] | None = None,
    values: Places | None = None,
    attachments: Places | None = None,
    mechanism: MechanismSpec | None = None,
    data: Place | None = None,
) -> Report:
    """Check a transcript or an agreement offline, given as a path or as its contents.

    The options are files, as for `arena verify`. Without `key`, the user's own arena and those
    that the user has joined are trusted.
    """
    evidence = gather_evidence(key, receipts, checkpoint, seat_key, values, data, attachments)
    find = finder([mechanism] if mechanism else None)
    if isinstance(transcript, str) and "\n" in transcript:
        transcript = transcript.encode(errors="replace")
    if isinstance(transcript, bytes):
        return verify_transcript(transcript, evidence, find)
    return verify_file(Path(transcript), evidence, find)
