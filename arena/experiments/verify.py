"""The verifier over whatever a user points at: files, folders of them, and experiments."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from arena.client.files import Place, Places, files_in, gather_evidence
from arena.core.errors import InputError
from arena.experiments.runs.checking import Examination
from arena.experiments.runs.folder import (
    TRANSCRIPTS,
    Experiment,
    Forged,
    is_experiment,
    read_transcript_at,
)
from arena.referee.user_code import MechanismSpec, finder, load_mechanism
from arena.verifier.conflicts import verify_conflict
from arena.verifier.evidence import Evidence
from arena.verifier.replay import FindMechanism
from arena.verifier.report import Report, Status
from arena.verifier.verify import verify_transcript


def places_in(paths: Sequence[Path]) -> list[Path]:
    """Transcripts' files and experiments' folders. An experiment's tables are not transcripts."""
    places: list[Path] = []
    for path in paths:
        files = list(files_in(path, ".jsonl"))
        folders = [f.parent for f in files if f.name == TRANSCRIPTS and is_experiment(f.parent)]
        places += folders
        places += (file for file in files if not any(map(file.is_relative_to, folders)))
    return places


def _report_on(content: bytes, evidence: Evidence, find: FindMechanism) -> Report:
    report = verify_conflict(content, evidence)
    return verify_transcript(content, evidence, find) if report is None else report


def reports_on(
    place: Path, evidence: Evidence, own: Sequence[MechanismSpec] | None
) -> Iterator[tuple[str, Report]]:
    """One report for a file. For an experiment, one for each match and then one on the whole."""
    find = finder(own)
    try:
        source = Experiment(place, own) if place.is_dir() else read_transcript_at(place)
    except InputError as error:
        status = Status.INVALID if isinstance(error, Forged) else Status.UNREADABLE
        yield str(place), Report(status, str(error))
        return
    if isinstance(source, bytes):
        yield str(place), _report_on(source, evidence, find)
        return
    examination = Examination(source, replace(evidence, about_one_match=False))
    yield from ((match.place, match.report) for match in examination.matches())
    yield str(place), examination.conclusion()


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
    """Check a transcript, an agreement or evidence of a fork offline, from a path or contents.

    An experiment's folder gives one report on the whole.
    The options are files, as for `arena verify`. Without `key`, the user's own arena and those
    that the user has joined are trusted.
    """
    evidence = gather_evidence(key, receipts, checkpoint, seat_key, values, data, attachments)
    own = [load_mechanism(mechanism)] if mechanism else []
    if isinstance(transcript, str) and "\n" in transcript:
        transcript = transcript.encode(errors="replace")
    if isinstance(transcript, bytes):
        return _report_on(transcript, evidence, finder(own))
    return deque(reports_on(Path(transcript), evidence, own), maxlen=1)[0][1]
