"""A witness's own file, which holds its key and the newest checkpoint of each log."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from arena.core.errors import InputError, Unavailable, quoted
from arena.inputs.data_folder import DataFolder, sync_folder
from arena.ledger.cosignatures import WITNESS_KEY, VerifierKey, check_name
from arena.ledger.keys import SigningKey

_TABLES = (
    "CREATE TABLE IF NOT EXISTS identity (name TEXT NOT NULL, key BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS checkpoints (origin_hash TEXT PRIMARY KEY, note TEXT NOT NULL)",
)


def origin_hash(origin: str) -> str:
    return sha256(origin.encode()).hexdigest()


class Checkpoints:
    """The newest cosigned checkpoints, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def newest(self, hashed_origin: str) -> str | None:
        query = "SELECT note FROM checkpoints WHERE origin_hash = ?"
        row = self._connection.execute(query, [hashed_origin]).fetchone()
        return row[0] if row else None

    def replace(self, hashed_origin: str, note: str) -> None:
        self._connection.execute("REPLACE INTO checkpoints VALUES (?, ?)", [hashed_origin, note])


class WitnessState:
    """The file `witness.db` in a data folder.

    The key is in the same file as the checkpoints. A witness that lost the checkpoints but kept its
    key would cosign a second history.
    """

    def __init__(self, folder: DataFolder, name: str | None = None) -> None:
        """Open the file, or make it with a new key. A witness keeps the name that it first had."""
        if name is not None:
            check_name(name)
        self._path: Path = folder.path / "witness.db"
        folder.path.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._path.touch(mode=0o600)
        with self._transaction() as connection:
            for table in _TABLES:
                connection.execute(table)
            row = connection.execute("SELECT name, key FROM identity").fetchone()
            if row is None:
                key = SigningKey()
                row = name or f"arena-witness/{key.public.fingerprint}", key.pem
                connection.execute("INSERT INTO identity VALUES (?, ?)", row)
        sync_folder(folder.path)
        if name not in (None, row[0]):
            raise InputError(
                f"the witness in {folder.path} is named {quoted(row[0])}; "
                "give a new witness a folder of its own, with --data"
            )
        self.key = SigningKey.from_pem(row[1])
        self.public = VerifierKey(row[0], WITNESS_KEY, self.key.public)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, isolation_level=None)) as connection:
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("PRAGMA fullfsync = ON")
                connection.execute("BEGIN IMMEDIATE")
                yield connection
                connection.execute("COMMIT")
        except sqlite3.Error as error:
            raise Unavailable(f"{self._path.name} cannot be used: {error}") from None

    @contextmanager
    def checkpoints(self) -> Iterator[Checkpoints]:
        """Lock the checkpoints against every other thread and process. Changes are durable."""
        with self._transaction() as connection:
            yield Checkpoints(connection)
