"""The arena's append-only log, kept as the complete subtrees of a Merkle tree."""

import secrets
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, bindparam, insert, select, update

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.ledger import merkle
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint
from arena.ledger.rotation import Keyring
from arena.store.ownership import take_ownership
from arena.store.tables import logs, subtrees

_SIZE = select(logs.c.size)
_HASHES = select(subtrees.c.node, subtrees.c.hash).where(
    subtrees.c.node.in_(bindparam("nodes", expanding=True))
)
_ADD_HASHES, _RESIZE = insert(subtrees), update(logs)
_MOST_ASKED_AT_ONCE = 10_000


def _node(height: int, position: int) -> int:
    return (position << height + 1) + (1 << height) - 1


def _peaks(size: int) -> Iterator[int]:
    """The largest complete subtrees of a tree."""
    for height in range(size.bit_length()):
        if size >> height & 1:
            yield _node(height, (size >> height) - 1)


def _siblings(leaf: int, size: int) -> Iterator[int]:
    for height in range(size.bit_length()):
        yield _node(height, leaf >> height ^ 1)


class LogTree:
    """The part of the log's Merkle tree that some proofs need, in memory.

    Leaves can be appended to it, and then stored with `Log.keep`.
    """

    def __init__(self, key: Keyring, origin: str, size: int, hashes: dict[int, bytes]) -> None:
        self._key, self._origin, self._hashes = key, origin, hashes
        self.size = size
        self.added: list[JsonObject] = []

    def _subtree(self, height: int, position: int) -> bytes:
        return self._hashes[_node(height, position)]

    def append(self, leaf: bytes) -> int:
        for height, position, completed in merkle.appended(self._subtree, self.size, leaf):
            node = _node(height, position)
            self._hashes[node] = completed
            self.added.append({"node": node, "hash": completed, "leaf": None if height else leaf})
        self.size += 1
        return self.size - 1

    def root(self) -> bytes:
        return merkle.root(self._subtree, self.size)

    def checkpoint(self, key: str | None = None) -> str:
        """Sign a checkpoint with the present key, or with the one named."""
        signer = self._key.named(key) if key else self._key
        return sign_checkpoint(signer, Checkpoint(self._origin, self.size, self.root()))

    def inclusion(self, index: int) -> JsonObject:
        path = merkle.inclusion_proof(self._subtree, index, self.size)
        return {"index": index, "path": [node.hex() for node in path]}

    def consistency(self, old: int) -> JsonObject:
        path = merkle.consistency_proof(self._subtree, old, self.size)
        return {"old": old, "new": self.size, "path": [node.hex() for node in path]}


class Log:
    """The arena's log in the database."""

    def __init__(self, connection: Connection, key: Keyring) -> None:
        """Open or create the log. Each database gets its own origin, so two never look forked."""
        self._key = key
        row = connection.execute(select(logs)).first()
        if row:
            take_ownership(connection, row.key, key)
        self.origin: str = row.origin if row else f"negotiation-arena/{secrets.token_hex(8)}"
        if row is None:
            connection.execute(insert(logs).values(origin=self.origin, key=key.public.text, size=0))

    def size(self, connection: Connection) -> int:
        size: int = connection.execute(_SIZE).scalar_one()
        return size

    def tree(self, connection: Connection, size: int, leaves: Iterable[int] = ()) -> LogTree:
        """Load the log at a size, with what proofs about its last leaf and `leaves` need."""
        wanted = set(_peaks(size))
        for leaf in {*leaves, size - 1} - {-1}:
            wanted.update(_siblings(leaf, size), _peaks(leaf + 1))
        nodes, hashes = sorted(wanted), dict[int, bytes]()
        for start in range(0, len(nodes), _MOST_ASKED_AT_ONCE):
            some = {"nodes": nodes[start : start + _MOST_ASKED_AT_ONCE]}
            hashes.update((node, found) for node, found in connection.execute(_HASHES, some))
        return LogTree(self._key, self.origin, size, hashes)

    def keep(self, connection: Connection, grown: LogTree) -> None:
        connection.execute(_ADD_HASHES, grown.added)
        connection.execute(_RESIZE, {"size": grown.size})

    def consistency(self, connection: Connection, old: int, new: int) -> JsonObject:
        size = self.size(connection)
        if not 0 < old <= new <= size:
            raise InputError(f"old and new must be sizes from 1 to {size}, in that order")
        return self.tree(connection, new, [old - 1]).consistency(old)
