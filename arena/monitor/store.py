"""Stores what a monitor knows of one arena. It is on disk, so a long log takes no more memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.core.errors import InputError
from arena.ledger import merkle
from arena.verifier.conflicts import Prefix

_TABLES = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS subtrees (
    height INTEGER, position INTEGER, hash BLOB NOT NULL, PRIMARY KEY (height, position)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS open_matches (
    id TEXT PRIMARY KEY, ask_at REAL NOT NULL, records INTEGER, since REAL, overdue TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS open_matches_by_time ON open_matches (ask_at);
CREATE TABLE IF NOT EXISTS remarks (
    kind TEXT PRIMARY KEY, count INTEGER NOT NULL, first TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS forks (about TEXT PRIMARY KEY, file TEXT NOT NULL, detail TEXT NOT NULL);
"""

NOT_SHOWN = -2
"""Stored in place of a length, for a match about which the arena shows nothing."""


class OpenMatch(NamedTuple):
    """A match whose opening is in the log, and whose ending is not."""

    id: str
    ask_at: float
    records: int | None
    """The number of records that the arena last reported."""
    since: float | None
    """When the monitor first heard that answer."""
    overdue: str | None


class MonitorStore:
    """A monitor's SQLite file, with its copy of the log and the faults that it has found."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = sqlite3.connect(path)
        self._run = self._database.execute
        with self.saving():
            self._database.executescript(_TABLES)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Open a transaction."""
        try:
            with self._database:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self._path} cannot be used: {error}") from None

    def fact(self, name: str) -> str | None:
        row = self._run("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def set_fact(self, name: str, value: str) -> None:
        self._run("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    @property
    def size(self) -> int:
        """How many leaves have been read."""
        (last,) = self._run("SELECT max(position) FROM subtrees WHERE height = 0").fetchone()
        return 0 if last is None else int(last) + 1

    def _subtree(self, height: int, position: int) -> bytes:
        query = "SELECT hash FROM subtrees WHERE height = ? AND position = ?"
        return bytes(self._run(query, [height, position]).fetchone()[0])

    def extend(self, leaves: Sequence[bytes]) -> None:
        for index, leaf in enumerate(leaves, self.size):
            completed = list(merkle.appended(self._subtree, index, leaf))
            self._database.executemany("INSERT INTO subtrees VALUES (?, ?, ?)", completed)

    def root(self, size: int) -> bytes:
        return merkle.root(self._subtree, size)

    def prefix(self, size: int) -> Prefix:
        path = merkle.consistency_proof(self._subtree, size, self.size)
        return Prefix(root=self.root(size).hex(), path=[node.hex() for node in path])

    def opened(self, match_id: str) -> bool:
        """Record that a match was opened. Return False if it was open already."""
        query = "INSERT OR IGNORE INTO open_matches (id, ask_at) VALUES (?, 0)"
        return bool(self._run(query, [match_id]).rowcount)

    def ended(self, match_id: str) -> bool:
        """Record that a match has ended. Return False if it was not open."""
        return bool(self._run("DELETE FROM open_matches WHERE id = ?", [match_id]).rowcount)

    def to_ask_about(self, now: float, most: int) -> list[OpenMatch]:
        query = "SELECT * FROM open_matches WHERE ask_at <= ? ORDER BY ask_at LIMIT ?"
        return [OpenMatch(*row) for row in self._run(query, [now, most])]

    def update(self, match: OpenMatch) -> None:
        self._run("INSERT OR REPLACE INTO open_matches VALUES (?, ?, ?, ?, ?)", match)

    def restart_clocks(self) -> None:
        """Restart the timing of matches after an outage, except those timed by their age."""
        self._run(
            "UPDATE open_matches SET since = NULL, ask_at = 0 "
            "WHERE overdue IS NULL AND records IS NOT ?",
            [NOT_SHOWN],
        )

    def judge_by_age(self, seen_before: float, cause: str) -> None:
        """Mark as overdue the hidden matches that were first seen before a time."""
        query = "UPDATE open_matches SET overdue = CASE WHEN since < ? THEN ? END WHERE records = ?"
        self._run(query, [seen_before, cause, NOT_SHOWN])

    def count_open(self) -> tuple[int, int]:
        """All open matches, and the overdue among them."""
        total, overdue = self._run("SELECT count(*), count(overdue) FROM open_matches").fetchone()
        return total, overdue

    def overdue(self, most: int) -> list[tuple[str, str]]:
        query = "SELECT id, overdue FROM open_matches WHERE overdue IS NOT NULL ORDER BY id LIMIT ?"
        return self._run(query, [most]).fetchall()

    def remark(self, kind: str, detail: str) -> None:
        """Record a fault. The first of each kind is kept, and the others are counted."""
        query = "INSERT INTO remarks VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET count = count + 1"
        self._run(query, [kind, detail])

    def remarks(self) -> list[tuple[str, int, str]]:
        return self._run("SELECT * FROM remarks ORDER BY kind").fetchall()

    def add_fork(self, about: str, file: str, detail: str) -> bool:
        """Record evidence. Return False if that log, match or key has some already."""
        query = "INSERT OR IGNORE INTO forks VALUES (?, ?, ?)"
        return bool(self._run(query, [about, file, detail]).rowcount)

    def forks(self, most: int) -> list[tuple[str, str]]:
        return self._run("SELECT file, detail FROM forks ORDER BY rowid LIMIT ?", [most]).fetchall()
