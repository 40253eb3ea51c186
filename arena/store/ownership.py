"""Decides which key may write to a database's log, and rotates that key."""

from sqlalchemy import Connection, select, update

from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.ledger.rotation import Keyring
from arena.referee.opening import utc_now
from arena.store.copies import require_original
from arena.store.database import Database
from arena.store.engines import DatabaseTime
from arena.store.heartbeat import LEASE_S
from arena.store.tables import logs, replicas

BACKUP, MOVING, MOVED = "a backup", "being moved to ", "moved to "
"""Stored in place of the key, in a backup or a moved database, so that no key may write."""


def take_ownership(connection: Connection, stored: str, key: Keyring) -> None:
    """Raise InputError unless `key` is the stored one, or was rotated from it."""
    if stored == key.public.text:
        return
    if stored == BACKUP:
        raise InputError("that database is a backup, and playing on could fork its log; restore it")
    if stored.startswith(MOVING):
        raise InputError(f"the database was {stored}; run `arena move` again to finish")
    if stored.startswith(MOVED):
        raise InputError(f"the database was {stored}; name that with --database")
    if stored not in (each.text for each in key.public.history):
        raise InputError(
            "the database belongs to another arena key; "
            "use its data folder, or after a rotation copy the new arena.key here"
        )
    connection.execute(update(logs).values(key=key.public.text))


def require_stopped(connection: Connection) -> None:
    is_alive = replicas.c.last_beat > DatabaseTime() - LEASE_S
    if connection.execute(select(replicas).where(is_alive).limit(1)).first():
        raise InputError(
            "stop the arena's servers first; seats lose no time while they are down. "
            f"A server that was killed counts as stopped after {LEASE_S:g} seconds"
        )


def rotate_key(folder: DataFolder, database: Database) -> Keyring:
    """Give the arena a new key, signed by its present one."""
    with database.writing() as connection:
        require_stopped(connection)  # or replicas would show one key and then the other
        key = folder.arena_key()
        folder.require_original("rotate the key")  # or the key could get two successors
        take_ownership(connection, connection.execute(select(logs.c.key)).scalar_one(), key)
        require_original(connection, folder)
        rotated = key.rotated(utc_now())
        folder.keep_arena_key(rotated)
        take_ownership(connection, key.public.text, rotated)
    return rotated
