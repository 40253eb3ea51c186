"""Matches in a database. Every method blocks until it is done."""

import hmac
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, delete, func, insert, select, update

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, quoted
from arena.ledger.canonical import canonical
from arena.ledger.keys import SigningKey
from arena.ledger.records import log_leaf
from arena.referee.referee import Row
from arena.store.batch import Batch, Grant
from arena.store.database import Database
from arena.store.folder import DataFolder
from arena.store.log import Log
from arena.store.tables import calls, matches, records, seats
from arena.store.tokens import Tokens

LIVE = ("open", "running")

_SHORTEST_PREFIX = 6
_INSERT_RECORDS = insert(records)


class Page(NamedTuple):
    listings: list[JsonObject]
    next_cursor: int | None


class Store:
    def __init__(self, folder: DataFolder, url: str | None = None) -> None:
        self.key: SigningKey = folder.arena_key()
        self._database = Database(url or folder.database_url())
        with self._database.writing() as connection:
            self._log = Log(connection, self.key)
        self.origin = self._log.origin
        self.tokens = Tokens(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def save(self, batches: Sequence[Batch]) -> None:
        """Durable once it returns. A match's proof is written with its ending."""
        with self._database.writing() as connection:
            rows = [
                {
                    "match_id": batch.match_id,
                    "position": row.position,
                    "line": row.line,
                    "seat": row.seat,
                    "turn": row.turn,
                    "receipt": row.receipt,
                    "attachments": row.attachments,
                }
                for batch in batches
                for row in batch.rows
            ]
            connection.execute(_INSERT_RECORDS, rows)
            for batch in batches:
                if batch.listing:
                    self._list(connection, batch, batch.listing)
                if batch.grant:
                    connection.execute(insert(seats), batch.grant._asdict())
                if batch.last_leaf:
                    self._prove(connection, batch, batch.last_leaf)
                    connection.execute(delete(calls).where(calls.c.match_id == batch.match_id))

    def _list(self, connection: Connection, batch: Batch, listing: JsonObject) -> None:
        changing = {"status": listing["status"], "listing": listing}
        if batch.rows[0].position:
            connection.execute(update(matches).where(matches.c.id == batch.match_id), changing)
            return
        leaf = self._log.append(connection, log_leaf("open", batch.match_id, batch.match_id))
        fixed = {"id": batch.match_id, "mechanism": listing["mechanism"], "hosted": batch.hosted}
        connection.execute(insert(matches), {"leaf": leaf, **fixed, **changing})

    def _prove(self, connection: Connection, batch: Batch, last_leaf: bytes) -> None:
        last = self._log.append(connection, last_leaf)
        first = self._first_leaf(connection, batch.match_id)
        proof = {
            "checkpoint": self._log.checkpoint(connection, last + 1),
            "open": self._log.inclusion(connection, first, last + 1),
            "end": self._log.inclusion(connection, last, last + 1),
        }
        row = {"position": batch.rows[-1].position + 1, "line": canonical({"proof": proof})}
        connection.execute(_INSERT_RECORDS, {"match_id": batch.match_id, **row})

    @staticmethod
    def _first_leaf(connection: Connection, match_id: str) -> int:
        query = select(matches.c.leaf).where(matches.c.id == match_id)
        leaf: int = connection.execute(query).scalar_one()
        return leaf

    def secret(self, purpose: str, about: Json) -> str:
        """What only this arena can work out, so that it need not be stored."""
        return hmac.digest(self.key.pem, canonical([purpose, about]), "sha256")[:16].hex()

    def listing(self, match_id: str) -> JsonObject:
        """A match, by its id or a start of it that no other shares."""
        query = select(matches.c.listing).where(matches.c.id.between(match_id, f"{match_id}g"))
        with self._database.reading() as connection:
            found: Sequence[JsonObject] = connection.scalars(query.limit(2)).all()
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
        query = select(matches.c.leaf, matches.c.listing).order_by(matches.c.leaf.desc())
        if status:
            query = query.where(matches.c.status == status)
        if mechanism:
            query = query.where(matches.c.mechanism == mechanism)
        if cursor is not None:
            query = query.where(matches.c.leaf < cursor)
        with self._database.reading() as connection:
            rows = connection.execute(query.limit(limit + 1)).all()
        next_cursor = rows[limit - 1].leaf if len(rows) > limit else None
        return Page([row.listing for row in rows[:limit]], next_cursor)

    def lines(self, match_id: str, start: int = 0, limit: int | None = None) -> Sequence[bytes]:
        """A match's lines, with every secret in them."""
        query = (
            select(records.c.line)
            .where(records.c.match_id == match_id, records.c.position >= start)
            .order_by(records.c.position)
        )
        with self._database.reading() as connection:
            return connection.scalars(query.limit(limit)).all()

    def receipts(self, match_id: str, seat: int, turn: int | None) -> list[Row]:
        """What a seat sent in a turn, or to join if `turn` is None, each with its receipt."""
        query = select(records).where(
            records.c.match_id == match_id,
            records.c.seat == seat,
            records.c.turn == turn,
            records.c.receipt.is_not(None),
        )
        with self._database.reading() as connection:
            return [Row(*row[1:]) for row in connection.execute(query)]

    def attachments(self, match_id: str, seat: int | None = None) -> str:
        """One seat's attachments, or everyone's, as JSON Lines."""
        query = select(records.c.attachments).where(
            records.c.match_id == match_id, records.c.attachments.is_not(None)
        )
        if seat is not None:
            query = query.where(records.c.seat == seat)
        with self._database.reading() as connection:
            return b"".join(connection.scalars(query.order_by(records.c.position))).decode()

    def has_moved(self, match_id: str, seat: int) -> bool:
        query = select(records.c.position).where(
            records.c.match_id == match_id, records.c.seat == seat, records.c.turn.is_not(None)
        )
        with self._database.reading() as connection:
            return connection.execute(query.limit(1)).first() is not None

    def grant(self, token_hash: str) -> Grant | None:
        with self._database.reading() as connection:
            row = connection.execute(select(seats).where(seats.c.token_hash == token_hash)).first()
        return Grant(*row) if row else None

    def keep_calls(self, match_id: str, targets: Mapping[int, Sequence[Any]]) -> None:
        rows = [{"match_id": match_id, "seat": s, "target": list(t)} for s, t in targets.items()]
        with self._database.writing() as connection:
            connection.execute(insert(calls), rows)

    def calls(self) -> list[tuple[str, int, list[Any]]]:
        """The called seats of every match in play."""
        query = select(calls).join(matches, matches.c.id == calls.c.match_id)
        with self._database.reading() as connection:
            return [(row.match_id, row.seat, row.target) for row in connection.execute(query)]

    def live_lengths(self) -> dict[str, int]:
        """How many records each hosted match in play has."""
        last = select(func.max(records.c.position)).where(records.c.match_id == matches.c.id)
        query = select(matches.c.id, last.scalar_subquery()).where(
            matches.c.status.in_(LIVE), matches.c.hosted
        )
        with self._database.reading() as connection:
            return {match_id: position + 1 for match_id, position in connection.execute(query)}

    def opening_proof(self, match_id: str) -> JsonObject:
        """That the match is in the log, as the log stood just after it was opened."""
        with self._database.reading() as connection:
            leaf = self._first_leaf(connection, match_id)
            return {
                "checkpoint": self._log.checkpoint(connection, leaf + 1),
                "inclusion": self._log.inclusion(connection, leaf, leaf + 1),
            }

    def checkpoint(self) -> str:
        with self._database.reading() as connection:
            return self._log.checkpoint(connection, self._log.size(connection))

    def consistency(self, old: int, new: int) -> JsonObject:
        with self._database.reading() as connection:
            return self._log.consistency(connection, old, new)
