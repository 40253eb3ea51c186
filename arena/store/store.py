"""Matches in a database. Every method blocks until it is done."""

import hmac
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import orjson
from sqlalchemy import bindparam, func, select

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, quoted
from arena.ledger.canonical import canonical
from arena.ledger.keys import SigningKey
from arena.referee.referee import Row
from arena.store.assessments import Assessments
from arena.store.batch import Batch, Grant, Place
from arena.store.copies import SignedSize, require_original
from arena.store.database import Database
from arena.store.folder import DataFolder
from arena.store.log import Log
from arena.store.progress import Tick
from arena.store.saving import save
from arena.store.tables import matches, records, seats
from arena.store.tokens import Tokens

LIVE = ("open", "running")

_SHORTEST_PREFIX = 6
_START_OF_ID = re.compile("[0-9a-f]*")

# Building a query costs more than running it, so those of every match are built once.
_LISTINGS = (
    select(matches.c.listing)
    .where(matches.c.id.between(bindparam("least"), bindparam("most")))
    .limit(2)
)
_LINES = (
    select(records.c.line)
    .where(
        records.c.match_id == bindparam("id"),
        records.c.position.between(bindparam("first"), bindparam("last")),
    )
    .order_by(records.c.position)
)
_LAST_POSITION = 2**31 - 1
_GRANT = select(seats).where(seats.c.token_hash == bindparam("hash"))
_FIRST_LEAF = select(matches.c.leaf).where(matches.c.id == bindparam("id"))


class Page(NamedTuple):
    listings: list[JsonObject]
    next_cursor: int | None


class Store:
    def __init__(self, folder: DataFolder, url: str | None = None, signs: bool = True) -> None:
        """Open the database. One that is a copy opens only if nothing will be signed with it."""
        self.key = folder.arena_key()
        self.database = Database(url or folder.database_url())
        with self.database.writing() as connection:
            self.log = Log(connection, self.key)
            if signs:
                require_original(connection, folder)
        self.origin = self.log.origin
        self._signed_size = SignedSize(folder, self.origin)
        self.tokens = Tokens(self.database)
        self.assessments = Assessments(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def save(self, batches: Sequence[Batch]) -> Tick | None:
        """Durable once it returns. If any match is hosted, it says when they were saved."""
        with self.database.writing() as connection:
            tick = save(connection, self.log, batches)
            has_grown = any(batch.last_leaf or not batch.start for batch in batches)
            size = self.log.size(connection) if has_grown else None
        if size:
            self._signed_size.raise_to(size)
        return tick

    def key_of(self, match_id: str) -> SigningKey:
        """A match keeps the key that it was opened under."""
        if not self.key.public.rotations:
            return self.key
        (first,) = self.lines(match_id, limit=1)
        return self.key.named(orjson.loads(first)["event"]["arena"])

    def secret(self, purpose: str, about: Json, key: SigningKey | None = None) -> str:
        """What only this arena can work out, so that it need not be stored."""
        return hmac.digest((key or self.key).pem, canonical([purpose, about]), "sha256")[:16].hex()

    def listing(self, match_id: str) -> JsonObject:
        """A match, by its id or a start of it that no other shares."""
        found: Sequence[JsonObject] = ()
        if _START_OF_ID.fullmatch(match_id):
            span = {"least": match_id, "most": match_id.ljust(64, "f")}
            with self.database.reading() as connection:
                found = connection.scalars(_LISTINGS, span).all()
        if len(match_id) < _SHORTEST_PREFIX or len(found) > 1:
            raise InputError(f"{quoted(match_id)} is too little of a match id")
        if not found:
            raise InputError(f"there is no match {quoted(match_id)}")
        return found[0]

    def page(
        self,
        status: str | None = None,
        mechanism: str | None = None,
        cursor: int | None = None,
        limit: int = 20,
    ) -> Page:
        """Matches, newest first."""
        if "\0" in f"{status}{mechanism}":  # no name has one, and PostgreSQL cannot be asked
            return Page([], None)
        query = select(matches.c.leaf, matches.c.listing).order_by(matches.c.leaf.desc())
        if status:
            query = query.where(matches.c.status == status)
        if mechanism:
            query = query.where(matches.c.mechanism == mechanism)
        if cursor is not None:
            query = query.where(matches.c.leaf < cursor)
        with self.database.reading() as connection:
            rows = connection.execute(query.limit(limit + 1)).all()
        next_cursor = rows[limit - 1].leaf if len(rows) > limit else None
        return Page([row.listing for row in rows[:limit]], next_cursor)

    def lines(self, match_id: str, start: int = 0, limit: int | None = None) -> Sequence[bytes]:
        """A match's lines, with every secret in them."""
        last = _LAST_POSITION if limit is None else start + limit - 1
        with self.database.reading() as connection:
            return connection.scalars(_LINES, {"id": match_id, "first": start, "last": last}).all()

    def receipts(self, match_id: str, seat: int, turn: int | None) -> list[Row]:
        """What a seat sent in a turn, or to join if `turn` is None, each with its receipt."""
        query = select(records).where(
            records.c.match_id == match_id,
            records.c.seat == seat,
            records.c.turn == turn,
            records.c.receipt.is_not(None),
        )
        with self.database.reading() as connection:
            return [Row(*row[1:]) for row in connection.execute(query)]

    def attachments(self, match_id: str, seat: int | None = None) -> str:
        """One seat's attachments, or everyone's, as JSON Lines."""
        query = select(records.c.attachments).where(
            records.c.match_id == match_id, records.c.attachments.is_not(None)
        )
        if seat is not None:
            query = query.where(records.c.seat == seat)
        with self.database.reading() as connection:
            return b"".join(connection.scalars(query.order_by(records.c.position))).decode()

    def has_moved(self, match_id: str, seat: int) -> bool:
        query = select(records.c.position).where(
            records.c.match_id == match_id, records.c.seat == seat, records.c.turn.is_not(None)
        )
        with self.database.reading() as connection:
            return connection.execute(query.limit(1)).first() is not None

    def grant(self, token_hash: str) -> Grant | None:
        with self.database.reading() as connection:
            row = connection.execute(_GRANT, {"hash": token_hash}).first()
        return Grant(*row) if row else None

    def series(self, name: str) -> list[JsonObject]:
        """The listings of a series, in order."""
        query = select(matches.c.listing).where(matches.c.series == name)
        with self.database.reading() as connection:
            return list(connection.scalars(query.order_by(matches.c.number)))

    def next_place(self, series: str) -> Place:
        query = select(func.max(matches.c.number)).where(matches.c.series == series)
        with self.database.reading() as connection:
            last = connection.scalar(query)
        return Place(series, 0 if last is None else last + 1)

    def opening_proof(self, match_id: str, key: str) -> JsonObject:
        """That the match is in the log, as the log stood just after it was opened."""
        with self.database.reading() as connection:
            leaf = connection.execute(_FIRST_LEAF, {"id": match_id}).scalar_one()
            tree = self.log.tree(connection, leaf + 1)
        proof = {"checkpoint": tree.checkpoint(key), "inclusion": tree.inclusion(leaf)}
        return proof if key == self.key.public.text else proof | {"endorsement": tree.checkpoint()}

    def checkpoint(self) -> str:
        with self.database.reading() as connection:
            return self.log.tree(connection, self.log.size(connection)).checkpoint()

    def consistency(self, old: int, new: int) -> JsonObject:
        with self.database.reading() as connection:
            return self.log.consistency(connection, old, new)
