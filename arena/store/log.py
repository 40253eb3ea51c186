"""The arena's append-only log, kept as the complete subtrees of a Merkle tree."""

import secrets
from functools import partial

from sqlalchemy import Connection, bindparam, insert, select, update

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.ledger import merkle
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint
from arena.ledger.keys import SigningKey
from arena.store.tables import logs, subtrees

_SUBTREE = select(subtrees.c.hash).where(
    subtrees.c.height == bindparam("height"), subtrees.c.position == bindparam("position")
)


def _subtree(connection: Connection, height: int, position: int) -> bytes:
    found: bytes = connection.execute(
        _SUBTREE, {"height": height, "position": position}
    ).scalar_one()
    return found


class Log:
    def __init__(self, connection: Connection, key: SigningKey) -> None:
        """Find the log, or begin it. Each database has its own origin, so two never look forked."""
        self._key = key
        row = connection.execute(select(logs)).first()
        if row and row.key != key.public.text:
            raise InputError("the database belongs to another arena key; use its data folder")
        self.origin: str = row.origin if row else f"negotiation-arena/{secrets.token_hex(8)}"
        if row is None:
            connection.execute(insert(logs).values(origin=self.origin, key=key.public.text, size=0))

    def size(self, connection: Connection) -> int:
        size: int = connection.execute(select(logs.c.size)).scalar_one()
        return size

    def append(self, connection: Connection, leaf: bytes) -> int:
        index = self.size(connection)
        completed = [
            {"height": height, "position": position, "hash": node}
            for height, position, node in merkle.appended(
                partial(_subtree, connection), index, leaf
            )
        ]
        connection.execute(insert(subtrees), completed)
        connection.execute(update(logs).values(size=index + 1))
        return index

    def checkpoint(self, connection: Connection, size: int) -> str:
        root = merkle.root(partial(_subtree, connection), size)
        return sign_checkpoint(self._key, Checkpoint(self.origin, size, root))

    def inclusion(self, connection: Connection, index: int, size: int) -> JsonObject:
        path = merkle.inclusion_proof(partial(_subtree, connection), index, size)
        return {"index": index, "path": [node.hex() for node in path]}

    def consistency(self, connection: Connection, old: int, new: int) -> JsonObject:
        size = self.size(connection)
        if not 0 < old <= new <= size:
            raise InputError(f"old and new must be sizes from 1 to {size}, in that order")
        path = merkle.consistency_proof(partial(_subtree, connection), old, new)
        return {"old": old, "new": new, "path": [node.hex() for node in path]}
