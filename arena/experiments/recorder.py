"""Writes an experiment folder. Only the run's main process holds the arena's key."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from arena.core.data import JsonObject
from arena.core.errors import InputError, Unavailable, naming
from arena.experiments.checking import LogFollower
from arena.experiments.folder import (
    ATTACHMENTS,
    CHECKPOINT,
    PLAN,
    TRANSCRIPTS,
    Experiment,
    TrialCounts,
    signed_plan,
)
from arena.experiments.log_names import NameTickets, new_name
from arena.experiments.plans.expansion import Study
from arena.experiments.plans.plan import Plan, Trial
from arena.inputs.data_folder import DataFolder, flush_to_disk, publish_key, write_whole
from arena.ledger.canonical import canonical
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint
from arena.ledger.keys import SigningKey
from arena.ledger.merkle import CompactTree, leaf_hash
from arena.ledger.rotation import Keyring

_LOCK = ".lock"


class Attempt(NamedTuple):
    """One try at playing a match: its transcript, without the log's proof."""

    match_id: str
    leaves: tuple[bytes, bytes]
    """The log's two entries for the match: its opening and its ending."""
    lines: bytes
    attachments: bytes
    moves: int
    defaults: int
    trouble: str | None
    """Why it was abandoned, if it was."""


class Appender:
    """An append-only file of lines. A write that fails is undone."""

    def __init__(self, path: Path, whole_up_to: int | None = None) -> None:
        self._path, self._lock = path, threading.Lock()
        path.touch(mode=0o600)  # it holds every seat's secrets
        self._file = path.open("r+b", buffering=0)
        if whole_up_to is None:
            with path.open("rb") as lines:
                whole_up_to = sum(len(line) for line in lines if line.endswith(b"\n"))
        self._end = whole_up_to
        self._file.truncate(self._end)
        self._file.seek(max(self._end - 1, 0))
        if self._file.read(1) not in (b"", b"\n"):
            self.append(b"\n")

    def append(self, content: bytes) -> None:
        with self._lock:
            try:
                self._file.seek(self._end)
                left = memoryview(content)
                while left:
                    left = left[self._file.write(left) :]
                flush_to_disk(self._file.fileno())
            except OSError as error:
                with suppress(OSError):
                    self._file.truncate(self._end)
                raise Unavailable(
                    f"{self._path} cannot be written: {error.strerror}. Everything recorded so "
                    "far is whole: make room, and run the same command again"
                ) from None
            self._end += len(content)

    def close(self) -> None:
        self._file.close()


def _has_begun(earlier: Experiment) -> bool:
    return next(earlier.entries(), None) is not None or (earlier.path / CHECKPOINT).exists()


def _earlier_run(path: Path, key: Keyring) -> Experiment | None:
    """Return the experiment already in the folder, or None if there is none to continue."""
    if not (path / PLAN).exists():
        if (path / TRANSCRIPTS).exists() and (path / TRANSCRIPTS).stat().st_size:
            raise InputError(f"{path} holds a {TRANSCRIPTS} but no {PLAN}; choose another folder")
        return None
    earlier = Experiment(path)
    if key.public.is_or_was(earlier.key):
        return earlier
    if _has_begun(earlier):
        raise InputError(
            f"{path} was begun under arena key {earlier.key.fingerprint}; "
            "give that data folder with --data, or choose another folder"
        )
    return None


def _plan_to_go_on_with(study: Study, earlier: Experiment) -> Plan:
    """Return the plan to run. Once a folder has matches, the plan must extend its old one."""
    plan, has_begun = study.plan, _has_begun(earlier)
    if not study.has_own_seed and (has_begun or isinstance(earlier.plan.seed, str)):
        plan = plan.model_copy(update={"seed": earlier.plan.seed})
    if not has_begun:
        return plan
    refusal = f"{earlier.path} holds a run that this plan does not extend"
    try:
        plan.check_extends(earlier.plan)
    except InputError as error:
        raise InputError(f"{refusal}: {error}. Choose another folder") from None
    with naming(refusal):
        return plan.model_copy(update={"versions": plan.versions_after(earlier.plan)})


class Recorder:
    """Signs a run's matches into its folder's log, and writes them to disk."""

    def __init__(self, path: Path, study: Study, data: DataFolder, closing: ExitStack) -> None:
        key = data.arena_key()
        earlier = _earlier_run(path, key)
        self.plan = _plan_to_go_on_with(study, earlier) if earlier else study.plan
        """With the folder's seed, if the plan as written has none."""
        self.key: SigningKey = key.named(earlier.key.text) if earlier else key
        """A run keeps the key that it was begun under."""
        self._path, self._closing = path, closing
        self.tally = TrialCounts(self.plan)
        self.moves = self.defaults = 0
        self._pending: list[bytes] = []
        self._attached: list[bytes] = []
        self._frontier, end = CompactTree(), 0
        if earlier:
            with naming(path):
                end = self._read_earlier_log(earlier, self.plan)
        self.origins = self._claim_name(earlier, NameTickets(data, path))
        self._transcripts = Appender(path / TRANSCRIPTS, end)
        closing.callback(self._transcripts.close)
        self._attachments: Appender | None = None
        publish_key(key.public, path)
        self.keep_plan(self.plan)

    def _claim_name(self, earlier: Experiment | None, tickets: NameTickets) -> list[str]:
        """Return every name that the log has had, adding a new one if the last cannot be used."""
        origins = earlier.origins if earlier else []
        if self.tally.total.finished == self.tally.total.planned:
            return origins
        if not (origins and tickets.take(origins[-1], self._frontier.root())):
            origins = [*origins, new_name()]
        self._closing.callback(lambda: tickets.put_back(origins[-1], self._frontier.root()))
        return origins

    @property
    def origin(self) -> str:
        return self.origins[-1]

    def keep_plan(self, plan: Plan) -> None:
        self.plan = plan
        write_whole(self._path / PLAN, signed_plan(self.key, self.origins, plan))

    def _read_earlier_log(self, earlier: Experiment, plan: Plan) -> int:
        log, end = LogFollower(earlier), 0
        for entry in earlier.entries():
            log.follow(entry)
            end, is_finished = entry.end, entry.is_finished
            self.tally.add(entry.trial(plan), is_finished)
            if is_finished:
                moves, defaults = entry.count_moves()
                self.moves, self.defaults = self.moves + moves, self.defaults + defaults
        log.check_end()
        self._frontier = log.frontier
        return end

    def add(self, trial: Trial, attempt: Attempt) -> bytes:
        """Add a match to the log, and return its proof line. `flush` writes it to disk."""
        frontier, (opening, ending) = self._frontier, attempt.leaves
        # A match's two leaves are siblings, so both have the same path above them.
        above = [peak.hex() for peak in reversed(frontier.peaks)]
        proof: JsonObject = {
            "open": {"index": frontier.size, "path": [leaf_hash(ending).hex(), *above]},
            "end": {"index": frontier.size + 1, "path": [leaf_hash(opening).hex(), *above]},
        }
        frontier.append(opening)
        frontier.append(ending)
        proof["checkpoint"] = self._signed_checkpoint()
        proof_line = canonical({"proof": proof})
        self._pending += attempt.lines, proof_line, b"\n"
        if attempt.attachments:
            self._attached.append(attempt.attachments)
        self.tally.add(trial, attempt.trouble is None)
        if attempt.trouble is None:
            self.moves, self.defaults = self.moves + attempt.moves, self.defaults + attempt.defaults
        return proof_line

    def _signed_checkpoint(self) -> str:
        frontier = self._frontier
        return sign_checkpoint(self.key, Checkpoint(self.origin, frontier.size, frontier.root()))

    def flush(self) -> None:
        if self._attached:
            if self._attachments is None:
                self._attachments = Appender(self._path / ATTACHMENTS)
                self._closing.callback(self._attachments.close)
            self._attachments.append(b"".join(self._attached))
        if self._pending:
            self._transcripts.append(b"".join(self._pending))
        self._pending, self._attached = [], []

    def seal(self) -> None:
        """Sign the log's length, so that the verifier notices matches cut from its end."""
        self.flush()
        if self._frontier.size:
            write_whole(self._path / CHECKPOINT, self._signed_checkpoint().encode(), mode=0o644)


@contextmanager
def recording(path: Path, study: Study, data: DataFolder) -> Iterator[Recorder]:
    """Lock the folder against other runs, and yield its recorder."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; name a folder")
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as closing:
        try:
            closing.enter_context(FileLock(path / _LOCK, blocking=False))
        except Timeout:
            raise InputError(f"another run is writing to {path}") from None
        yield Recorder(path, study, data, closing)
