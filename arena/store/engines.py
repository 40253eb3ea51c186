"""The code that differs between SQLite and PostgreSQL."""

import re
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from arena.core.errors import InputError
from arena.inputs.file_identity import location_of

_FORMS = "a database URL looks like postgresql://USER@HOST/NAME or sqlite:///path/to/arena.db"
_BUSY_TIMEOUT_S = 30
_WRITERS_LOCK = int.from_bytes(b"arena")

# A URL's own settings win. With these, a host that has vanished is noticed within seconds.
_POSTGRES_DEFAULTS = {
    "application_name": "negotiation-arena",
    "client_encoding": "utf8",  # or a database made under the C locale gives bytes for text
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}
# A writer that hangs loses the lock, and an acknowledged commit is on disk whatever the default.
_POSTGRES_SESSION = """
    SET idle_in_transaction_session_timeout = '10s';
    SET lock_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
# A standby shares all three with its primary. A restored dump or a copied database does not.
_POSTGRES_LOCATION = """
    SELECT concat_ws('-', system_identifier, pg_database.oid, 'logs'::regclass::oid)
    FROM pg_control_system(), pg_database WHERE datname = current_database()
"""


class DatabaseTime(FunctionElement[float]):
    """An SQL expression for the database's time in seconds, the one clock that replicas share."""

    type = Double()
    inherit_cache = True


@compiles(DatabaseTime, "sqlite")
def _sqlite_time(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(DatabaseTime, "postgresql")
def _postgres_time(*_: object, **__: object) -> str:
    return "date_part('epoch', clock_timestamp())"


def database_location(connection: Connection) -> str:
    """Return a text by which a database can be told from its copies."""
    if connection.dialect.name == "sqlite":
        return location_of(Path(str(connection.engine.url.database)))
    return str(connection.exec_driver_sql(_POSTGRES_LOCATION).scalar_one())


class Backend(NamedTuple):
    """An engine, with the statement that begins a writer's transaction on it."""

    engine: Engine
    begin_sql: str

    def begin(self, connection: Connection) -> None:
        """Begin a transaction, once no other writer has one."""
        connection.exec_driver_sql(self.begin_sql)

    def cause_of(self, error: exc.SQLAlchemyError) -> str:
        """Return an error's first line, without any password. Later lines may quote a row."""
        said = str(error.orig) if isinstance(error, exc.DBAPIError) else "no connection was free"
        url = self.engine.url
        given = [v for k, all_of in url.normalized_query.items() if "pass" in k for v in all_of]
        for password in filter(None, [url.password, *given]):
            said = said.replace(password, "***")
        return said.strip().partition("\n")[0]


def backend_for(url: str) -> Backend:
    """Create the engine for a URL. No error repeats the URL, which may hold a password."""
    try:
        parsed = make_url(url.strip())
    except (exc.ArgumentError, ValueError):
        raise InputError(_FORMS) from None
    if parsed.drivername == "sqlite":
        return _sqlite(parsed)
    if parsed.drivername not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise InputError(_FORMS)
    if url.count("@") > 1 or re.search("[@:]", f"{parsed.database}"):
        raise InputError("in a database URL, write @ as %40 and / as %2F within a name or password")
    return _postgres(parsed)


def _sqlite(url: URL) -> Backend:
    if url.database in (None, "", ":memory:"):
        raise InputError("an SQLite database must be a file: sqlite:///path/to/arena.db")
    if url.host or url.username:
        raise InputError(_FORMS)
    path = Path(str(url.database))
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)  # it will hold every seat's secrets
    engine = create_engine(url, connect_args={"timeout": _BUSY_TIMEOUT_S}, hide_parameters=True)
    event.listen(engine, "connect", _prepare_sqlite)
    return Backend(engine, "BEGIN IMMEDIATE")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by `Backend.begin`
    # The mode is kept in the file, so it does no harm to lose a race to set it.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the disk's cache


def _postgres(url: URL) -> Backend:
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})
    try:
        engine = create_engine(
            url, connect_args={"autocommit": True}, hide_parameters=True, pool_size=10
        )
    except ImportError:
        raise InputError("PostgreSQL needs the extra: pip install '.[postgres]'") from None
    except (exc.ArgumentError, ValueError):
        raise InputError(_FORMS) from None
    event.listen(engine, "connect", _prepare_postgres)
    # At a stricter level, the writer would not see what was committed while it waited.
    begin = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
    return Backend(engine, begin)


def _prepare_postgres(connection: Any, _: object) -> None:
    connection.execute(_POSTGRES_SESSION)
