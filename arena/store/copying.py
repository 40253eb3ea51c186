"""Copies one database into another, on SQLite or PostgreSQL, as it stood at one moment."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import JSON, Connection, MetaData, Table, delete, insert, select

from arena.core.errors import InputError
from arena.store.database import Database
from arena.store.tables import logs

LEFT_BEHIND = "moved_"
"""A prefix that renames a table in a moved database, so that old servers cannot write."""

_NOT_COPIED = ("alembic_version", "replicas")
_ROWS_AT_ONCE = 200
_NO_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0"


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """Open a read in which every statement sees the same moment. No writer has to wait."""
    with database.reading() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.exec_driver_sql(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {_NO_IDLE_TIMEOUT}")
        yield connection


def tables_in(connection: Connection) -> Mapping[str, Table]:
    """Return the tables as the database itself lists them, so that none is missed."""
    found = MetaData()
    found.reflect(connection)
    for table in found.tables.values():
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type = JSON(none_as_null=bool(column.nullable))
    return found.tables


def check_is_empty(target: Connection) -> None:
    if target.execute(select(logs)).first():
        raise InputError(
            "the database to be filled already has a log, and is never overwritten; "
            "name an empty one, or a new data folder"
        )


def copy_rows(source: Connection, target: Connection) -> None:
    check_is_empty(target)
    if target.dialect.name != "sqlite":
        target.exec_driver_sql(_NO_IDLE_TIMEOUT)
    theirs = {name.removeprefix(LEFT_BEHIND): table for name, table in tables_in(source).items()}
    for name, table in tables_in(target).items():
        if name in _NOT_COPIED or name not in theirs:
            continue
        target.execute(delete(table))  # a migration may have put in a first row
        query = select(theirs[name]).execution_options(yield_per=_ROWS_AT_ONCE)
        with source.execute(query) as result:
            for rows in result.mappings().partitions():
                target.execute(insert(table), list(map(dict, rows)))
