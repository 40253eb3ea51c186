"""Follows one log, by checking each new checkpoint and reading the new leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from arena.client.log_reader import LogReader
from arena.core.data import Model
from arena.core.errors import InputError, quoted
from arena.ledger import formats
from arena.ledger.canonical import parse_canonical
from arena.ledger.checkpoint import Checkpoint, peek_checkpoint
from arena.ledger.merkle import EMPTY_ROOT
from arena.ledger.records import check_shape
from arena.monitor.findings import UnprovableFault
from arena.monitor.store import MonitorStore
from arena.verifier.conflicts import Prefix

_PAGE = 1000


class _Page(Model):
    start: int
    root_before: formats.Hash
    leaves: Annotated[list[str], Field(min_length=1, max_length=_PAGE)]


class _Leaf(Model):
    type: Literal["open", "end", "abort", "lost"]
    match: formats.Hash
    head: formats.Hash


class Fork(NamedTuple):
    """Two signed checkpoints that contradict each other, with the proof if their sizes differ."""

    notes: list[str]
    prefix: Prefix | None


@contextmanager
def _required(kind: str, what: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UnprovableFault(kind, f"the arena gave no valid {what}: {error}") from None


class LogFollower:
    """Keeps the monitor's copy of a log up to date. Check a checkpoint's signature first."""

    def __init__(self, reader: LogReader, store: MonitorStore) -> None:
        self._reader, self._store = reader, store

    @property
    def latest(self) -> Checkpoint | None:
        note = self._store.fact("checkpoint")
        return peek_checkpoint(note) if note else None

    def fork_with(self, note: str) -> Fork | None:
        """Compare a checkpoint of this log with the latest. None means that they agree."""
        known = self._store.fact("checkpoint")
        if known is None:
            return None
        shorter, longer = sorted(map(peek_checkpoint, (known, note)), key=lambda each: each.size)
        if shorter.size == longer.size:
            return None if shorter.root == longer.root else Fork([known, note], None)
        if shorter.size == 0:
            return None
        if longer.size == self._store.size:
            prefix = self._store.prefix(shorter.size)
        else:
            with _required(
                "unproven", f"proof that size {longer.size} follows from {shorter.size}"
            ):
                root = self._page(shorter.size, 1).root_before
                prefix = self._proven(root, shorter.size, longer)
        return None if prefix.root == shorter.root.hex() else Fork([known, note], prefix)

    def _page(self, start: int, count: int) -> _Page:
        return _Page.read(self._reader.json(f"/leaves?start={start}&count={count}"))

    def _proven(self, root: str, size: int, longer: Checkpoint) -> Prefix:
        """Fetch and check the proof that a signed log had this root at this size."""
        path = []
        if size < longer.size:
            answer = self._reader.json(f"/consistency?old={size}&new={longer.size}")
            check_shape(formats.Consistency, answer)
            path = answer["path"]
        prefix = Prefix(root=root, path=path)
        if not prefix.is_of(longer, size):
            raise InputError("what it gave does not lead to the root that it signed")
        return prefix

    def catch_up(self, note: str) -> None:
        """Take a checkpoint that agrees with the latest, and read the leaves that are new."""
        store, signed, latest = self._store, peek_checkpoint(note), self.latest
        if latest and signed.size < latest.size:
            detail = f"the arena shows a log of size {signed.size}, and has signed {latest.size}"
            raise UnprovableFault("shrunk", detail)
        if signed.size == 0 and signed.root != EMPTY_ROOT:
            raise UnprovableFault("unproven", "the arena signed an empty log with another root")
        with store.saving():
            store.set_fact("checkpoint", note)
            if latest is None:
                store.set_fact("first_size", str(signed.size))
        while (start := store.size) < signed.size:
            with store.saving(), _required("unproven", f"leaves from {start}"):
                page = self._page(start, min(_PAGE, signed.size - start))
                leaves = [leaf.encode(errors="replace") for leaf in page.leaves]
                del leaves[signed.size - start :]
                store.extend(leaves)
                self._proven(store.root(store.size).hex(), store.size, signed)
                for index, leaf in enumerate(leaves, start):
                    self._enter(index, leaf)

    def _enter(self, index: int, written: bytes) -> None:
        store = self._store
        try:
            leaf = _Leaf.read(parse_canonical(written))
        except InputError:
            store.remark("bad_leaf", f"leaf {index} is not a valid leaf: {quoted(written)}")
            return
        if leaf.type == "open":
            if not store.opened(leaf.match):
                store.remark("bad_leaf", f"leaf {index} opens match {leaf.match} again")
        elif not store.ended(leaf.match):
            store.remark("bad_leaf", f"leaf {index} ends match {leaf.match}, which is not open")
        elif leaf.type == "lost":
            # A restore records its losses as it begins a new log, before anyone can see that log.
            kind = "restored" if index < int(store.fact("first_size") or 0) else "lost"
            store.remark(kind, f"the arena says that a restore lost match {leaf.match}")
