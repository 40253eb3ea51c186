"""Lets a copied arena sign again, either in place of its original or under a new log."""

import secrets
from contextlib import closing

import orjson
from sqlalchemy import Connection, delete, select, update

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.inputs.file_identity import original_at
from arena.ledger.records import lost_leaf
from arena.ledger.rotation import Keyring
from arena.store.copies import is_copy, record_location, require_latest
from arena.store.copying import tables_in
from arena.store.database import Database
from arena.store.log import Log
from arena.store.ownership import require_stopped
from arena.store.store import LIVE, Store
from arena.store.tables import duties, logs, matches, records, replicas

IN_PLAY = select(matches.c.id).where(matches.c.status.in_(LIVE))


def replace_original(folder: DataFolder, url: str | None) -> None:
    """Let a copied folder, and its database if it has one, go on as the original."""
    if folder.is_copy():
        require_gone(folder.recorded_location(), "--moved")
    if url or folder.has_database():
        with closing(Database(url or folder.database_url())) as database, database.writing() as db:
            Log(db, folder.arena_key())  # refuses a backup, and another arena's database
            if is_copy(db):
                require_gone(db.scalar(select(logs.c.location)), "--moved")
            require_latest(db, folder)
            record_location(db)
    folder.record_location()


def require_gone(location: str | None, option: str) -> None:
    """Raise InputError if an original that `option` would replace is still on this machine."""
    if location and (original := original_at(location)):
        raise InputError(
            f"the original is still at {original}, so this is a copy and not a move. "
            f"Delete the original first, or give --new-log in place of {option}"
        )


def give_new_log(folder: DataFolder, store: Store) -> tuple[str, list[str]]:
    """Give a database a log of its own. Returns the log's origin, and the matches given up."""
    with store.database.writing() as connection:
        if is_copy(connection):
            connection.execute(delete(replicas))  # they are the original's servers
            # Even if only the key and the database were copied into it.
            folder.mark_as_copy(connection.scalar(select(logs.c.location)))
        require_stopped(connection)
        lost = begin_new_log(connection, store.key)
        record_location(connection)
        return connection.execute(select(logs.c.origin)).scalar_one(), lost


def begin_new_log(connection: Connection, key: Keyring) -> list[str]:
    """Rename the log, and give up the matches in play, which may have gone on elsewhere."""
    lost = list(connection.scalars(IN_PLAY.order_by(matches.c.leaf)))
    leaves = [lost_leaf(_open_event(connection, match_id)) for match_id in lost]
    for table in tables_in(connection).values():
        if "match_id" in table.c:
            connection.execute(delete(table).where(table.c.match_id.in_(IN_PLAY)))
    connection.execute(delete(duties).where(duties.c.id.in_(IN_PLAY)))
    connection.execute(delete(matches).where(matches.c.status.in_(LIVE)))
    connection.execute(update(logs).values(origin=f"negotiation-arena/{secrets.token_hex(8)}"))
    if lost:
        log = Log(connection, key)
        tree = log.tree(connection, log.size(connection))
        for leaf in leaves:
            tree.append(leaf)
        log.keep(connection, tree)
    return lost


def _open_event(connection: Connection, match_id: str) -> JsonObject:
    first = select(records.c.line).where(records.c.match_id == match_id, records.c.position == 0)
    event: JsonObject = orjson.loads(connection.execute(first).scalar_one())["event"]
    return event
