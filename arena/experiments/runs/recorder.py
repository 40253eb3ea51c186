"""Writing an experiment folder. Only the run's own process holds the arena's key."""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from arena.core.data import JsonObject
from arena.core.errors import InputError, Unavailable, naming
from arena.experiments.runs.checking import LogFollower
from arena.experiments.runs.folder import (
    ATTACHMENTS,
    CHECKPOINT,
    PLAN,
    TRANSCRIPTS,
    Experiment,
    Tally,
    signed_plan,
)
from arena.experiments.runs.plan import Plan, Trial
from arena.ledger.canonical import canonical
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint
from arena.ledger.keys import SigningKey
from arena.ledger.merkle import Frontier, leaf_hash
from arena.ledger.rotation import Keyring
from arena.store.folder import publish_key, write_whole

_LOCK = ".lock"


class Attempt(NamedTuple):
    """A match as a worker hands it in: all but the log's proof."""

    match_id: str
    leaves: tuple[bytes, bytes]
    """What the log takes for its opening and for its ending."""
    lines: bytes
    attachments: bytes
    moves: int
    defaults: int
    trouble: str | None
    """Why it was abandoned, if it was."""


class Appender:
    """A file of lines that only grows. A write that fails leaves nothing of itself."""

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
                os.fsync(self._file.fileno())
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


def _earlier_run(path: Path, plan: Plan, key: Keyring) -> Experiment | None:
    """The folder's experiment, if it has one to go on with. Until it has begun, any plan may."""
    if not (path / PLAN).exists():
        if (path / TRANSCRIPTS).exists() and (path / TRANSCRIPTS).stat().st_size:
            raise InputError(f"{path} holds a {TRANSCRIPTS} but no {PLAN}; choose another folder")
        return None
    earlier = Experiment(path)
    if next(earlier.entries(), None) is None and not (path / CHECKPOINT).exists():
        # Its log's name is kept, as participants' links are made from that.
        return earlier if key.public.is_or_was(earlier.key) else None
    if not key.public.is_or_was(earlier.key):
        raise InputError(
            f"{path} was begun under arena key {earlier.key.fingerprint}; "
            "give that data folder with --data, or choose another folder"
        )
    try:
        plan.check_extends(earlier.plan)
    except InputError as error:
        raise InputError(
            f"{path} holds a run that this plan does not extend: {error}. Choose another folder"
        ) from None
    return earlier


class Recorder:
    def __init__(self, path: Path, plan: Plan, key: Keyring, closing: ExitStack) -> None:
        earlier = _earlier_run(path, plan, key)
        self.key: SigningKey = key.named(earlier.key.text) if earlier else key
        """A run keeps the key that it was begun under."""
        self._path = path
        self.origin = earlier.origin if earlier else f"negotiation-arena/{secrets.token_hex(8)}"
        self.tally = Tally(plan)
        self.moves = self.defaults = 0
        self._pending: list[bytes] = []
        self._attached: list[bytes] = []
        self._frontier, end = Frontier(), 0
        if earlier:
            with naming(path):
                end = self._catch_up(earlier, plan)
        self._transcripts = Appender(path / TRANSCRIPTS, end)
        closing.callback(self._transcripts.close)
        self._attachments: Appender | None = None
        self._closing = closing
        publish_key(key.public, path)
        write_whole(path / PLAN, signed_plan(self.key, self.origin, plan))

    def _catch_up(self, earlier: Experiment, plan: Plan) -> int:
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
        """Log a match, and give its last line. It is on disk after the next `flush`."""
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
        """Sign the log's length, so that matches cut from its end are missed."""
        self.flush()
        if self._frontier.size:
            write_whole(self._path / CHECKPOINT, self._signed_checkpoint().encode(), mode=0o644)


@contextmanager
def recording(path: Path, plan: Plan, key: Keyring) -> Iterator[Recorder]:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; name a folder")
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as closing:
        try:
            closing.enter_context(FileLock(path / _LOCK, blocking=False))
        except Timeout:
            raise InputError(f"another run is writing to {path}") from None
        yield Recorder(path, plan, key, closing)
