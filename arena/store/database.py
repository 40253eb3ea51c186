"""Opens the database, migrates it, and runs its transactions."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Executable, exc, inspect, text

from arena.core.errors import InputError, Unavailable
from arena.store.engines import backend_for

logger = logging.getLogger(__name__)

_MIGRATIONS = Path(__file__).with_name("migrations")

SCHEMA_REVISION = max(path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))


class WriteConflict(Unavailable):
    """The error for a write that lost a race with another writer."""

    def __init__(self) -> None:
        super().__init__("another request changed the same data first; try again")


class DatabaseFailed(Unavailable):
    """The error for a database that cannot be reached, or cannot write."""


class Database:
    """An open database, on SQLite or PostgreSQL."""

    def __init__(self, url: str) -> None:
        self._backend = backend_for(url)
        self._last_cause: str | None = None
        self._failed_at = -math.inf
        try:
            with self._backend.engine.connect() as connection:
                self._backend.begin(connection)
                _upgrade(connection)
                connection.commit()
        except exc.DBAPIError as error:
            self.close()
            cause = self._backend.cause_of(error)
            raise DatabaseFailed(f"the database cannot be opened: {cause}") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a connection. Each statement sees all that was committed before it began."""
        try:
            with self._backend.engine.connect() as connection:
                yield connection
        except exc.IntegrityError:
            raise WriteConflict from None
        except (exc.DBAPIError, exc.TimeoutError) as error:
            raise self._failure(error, "nothing changed") from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a transaction. Writers queue at its start, so all processes share one order."""
        with self.reading() as connection:
            self._backend.begin(connection)
            yield connection
            try:
                connection.commit()
            except exc.DBAPIError as error:
                raise self._failure(error, "the change may or may not be stored") from None
        self._last_cause = None

    def rows(self, query: Executable, **bound: object) -> list[Any]:
        """Run one query with its bound parameters, and return its rows."""
        with self.reading() as connection:
            return list(connection.execute(query, bound))

    def column(self, query: Executable, **bound: object) -> list[Any]:
        """Run one query, and return the first column of each row."""
        return [row[0] for row in self.rows(query, **bound)]

    def write(self, statement: Executable) -> None:
        """Run one statement in a transaction of its own."""
        with self.writing() as connection:
            connection.execute(statement)

    def _failure(self, error: exc.SQLAlchemyError, effect: str) -> DatabaseFailed:
        """Log the cause, which may name hosts and users, and return an error without it."""
        cause, self._failed_at = self._backend.cause_of(error), time.monotonic()
        if cause != self._last_cause:
            self._last_cause = cause
            logger.warning("the database failed: %s", cause)
        return DatabaseFailed(f"the database failed, and {effect}; try again")

    def has_failed_within(self, seconds: float) -> bool:
        return time.monotonic() - self._failed_at < seconds

    def close(self) -> None:
        self._backend.engine.dispose()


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
