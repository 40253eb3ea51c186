"""The verifier over whatever a user points at: files, folders of them, and experiments."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from arena.core.errors import InputError
from arena.experiments.checking import ExperimentVerifier
from arena.experiments.folder import (
    PLAN,
    TRANSCRIPTS,
    Experiment,
    Forged,
    experiment_at,
    place_of,
    read_transcript_at,
)
from arena.inputs.files import StrPath, StrPaths, files_in, gather_evidence
from arena.inputs.user_code import MechanismSpec, finder, load_mechanism
from arena.verifier.conflicts import verify_conflict
from arena.verifier.evidence import Evidence
from arena.verifier.replay import FindMechanism
from arena.verifier.report import Report, Status
from arena.verifier.verify import verify_transcript


def experiments_in(path: Path) -> list[Path]:
    near = {path, *(file.parent for name in (PLAN, TRANSCRIPTS) for file in path.rglob(name))}
    return sorted(filter(None, map(experiment_at, near)))


def places_in(paths: Sequence[Path]) -> list[Path]:
    """Transcripts' files and experiments' folders. An experiment's tables are not transcripts."""
    places: list[Path] = []
    for path in paths:
        folders, files = experiments_in(path), list[Path]()
        try:
            files += files_in(path, ".jsonl")
        except InputError:
            if not folders:
                raise
        places += folders
        places += (file for file in files if not any(map(file.is_relative_to, folders)))
    return places


def _report_on(content: bytes, evidence: Evidence, find: FindMechanism) -> Report:
    report = verify_conflict(content, evidence)
    return verify_transcript(content, evidence, find) if report is None else report


def transcripts_in(place: Path) -> Iterator[tuple[str, bytes]]:
    """One of `places_in`: a file's transcript, or each match that an experiment finished."""
    if not place.is_dir():
        yield str(place), read_transcript_at(place)
        return
    for entry in Experiment(place).entries():
        if entry.is_finished:
            yield place_of(place, entry.match_id), entry.transcript


def reports_on(
    place: Path, evidence: Evidence, own: Sequence[MechanismSpec] | None
) -> Iterator[tuple[str, Report]]:
    """One report for a file. For an experiment, one for each match and then one on the whole."""
    find, place = finder(own), experiment_at(place) or place
    try:
        source = Experiment(place, own) if place.is_dir() else read_transcript_at(place)
    except InputError as error:
        status = Status.INVALID if isinstance(error, Forged) else Status.UNREADABLE
        yield str(place), Report(status, str(error))
        return
    if isinstance(source, bytes):
        yield str(place), _report_on(source, evidence, find)
        return
    verifier = ExperimentVerifier(source, replace(evidence, about_one_match=False))
    yield from ((match.place, match.report) for match in verifier.matches())
    yield str(place), verifier.conclusion()


def verify(
    transcript: StrPath | bytes,
    *,
    key: StrPaths | None = None,
    receipts: StrPaths | None = None,
    checkpoint: StrPaths | None = None,
    seat_key: StrPath | Sequence[StrPath] | None = None,
    values: StrPaths | None = None,
    attachments: StrPaths | None = None,
    mechanism: MechanismSpec | None = None,
    data: StrPath | None = None,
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
