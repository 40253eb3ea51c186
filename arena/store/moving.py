"""Moves an arena to another database. At no moment can both be written to."""

from contextlib import closing

from sqlalchemy import make_url, select, update

from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder, sqlite_url, write_whole
from arena.store.copies import record_location, require_original
from arena.store.copying import LEFT_BEHIND, check_is_empty, copy_rows, snapshot
from arena.store.database import Database
from arena.store.ownership import MOVED, MOVING, require_stopped, take_ownership
from arena.store.tables import logs, records


def _absolute(url: str) -> str:
    """Make an SQLite URL absolute, so that it names the same file from any folder."""
    parsed = make_url(url.strip())
    return sqlite_url(str(parsed.database)) if parsed.drivername == "sqlite" else url.strip()


def place_of(url: str) -> str:
    """Describe the database that a URL names, with no user or password."""
    parsed = make_url(_absolute(url))
    if parsed.drivername == "sqlite":
        return str(parsed.database)
    return f"PostgreSQL at {parsed.host or 'this machine'}:{parsed.port or 5432}/{parsed.database}"


def move(folder: DataFolder, url: str | None, to: str) -> tuple[str, int]:
    """Move the database, and return the log's origin and size. Run it again if it was cut short.

    If it is the data folder's own database that moves, the folder remembers where to.
    """
    key = folder.arena_key()
    with closing(Database(url or folder.database_url())) as old, closing(Database(to)) as new:
        place = place_of(to)
        if place == place_of(url or folder.database_url()):
            raise InputError(f"the arena is in {place} already")
        origin, size = _stop_writes(old, new, folder, place)
        with new.writing() as target, snapshot(old) as source:
            if target.scalar(select(logs.c.origin)) != origin:
                copy_rows(source, target)
                target.execute(update(logs).values(key=key.public.text))
                record_location(target)
        if url is None:
            write_whole(folder.database_pointer, f"{_absolute(to)}\n".encode())
        old.write(update(logs).values(key=MOVED + place))
    return origin, size


def _stop_writes(old: Database, new: Database, folder: DataFolder, place: str) -> tuple[str, int]:
    with old.writing() as connection:
        log = connection.execute(select(logs)).first()
        if log is None:
            raise InputError("there is no arena in the database to move from")
        if log.key != MOVING + place:
            take_ownership(connection, log.key, folder.arena_key())
            require_original(connection, folder)
            require_stopped(connection)
            with new.reading() as target:
                check_is_empty(target)
            connection.execute(update(logs).values(key=MOVING + place))
            name = records.name
            connection.exec_driver_sql(f"ALTER TABLE {name} RENAME TO {LEFT_BEHIND}{name}")
    return log.origin, log.size
