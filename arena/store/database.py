"""Connections that commit durably, to a database whose tables are up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from arena.core.errors import InputError, Unavailable

_BUSY_TIMEOUT_S = 30
_MIGRATIONS = Path(__file__).with_name("migrations")

SCHEMA_REVISION = max(path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))


class Conflict(Unavailable):
    """Another writer was there first."""


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by `Database.writing`
    # The mode is kept in the file, so it does no harm to lose a race to set it.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except ArgumentError:
            raise InputError("a database URL looks like sqlite:///path/to/arena.db") from None
        if parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
            raise InputError("the database must be an SQLite file: sqlite:///path/to/arena.db")
        path = Path(str(parsed.database))
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # it will hold every seat's secrets
        self._engine = create_engine(
            parsed, connect_args={"timeout": _BUSY_TIMEOUT_S}, hide_parameters=True
        )
        event.listen(self._engine, "connect", _make_durable)
        with self.writing() as connection:
            _upgrade(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise Conflict("another request was there first; try again") from None
        except DBAPIError as error:
            raise Unavailable(f"the database failed, and nothing changed: {error.orig}") from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction. Writers queue at its start, so all processes share one log order."""
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()


def _upgrade(connection: Connection) -> None:
    if inspect(connection).has_table("alembic_version"):
        revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if revision == SCHEMA_REVISION:
            return
        if revision > SCHEMA_REVISION:
            raise InputError("the database was written by a newer arena; upgrade to open it")
    from alembic import command, config  # slow to load, and seldom needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
