"""Stores webhooks, and the messages that their receivers have not yet accepted.

The write that ends a match adds one row to `endings`. A server later turns that row into one
delivery for each webhook that may hear of the match. To send a delivery, a server first postpones
it by `LEASE_S`, so that no other replica sends it meanwhile, and any replica does if this one dies.
"""

import random
import secrets
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from arena.core.errors import InputError, quoted
from arena.referee.opening import utc_now
from arena.store.engines import DatabaseTime
from arena.store.store import Store
from arena.store.tables import deliveries, endings, webhooks

MOST_WEBHOOKS = 100
LEASE_S = 30.0
RETRY_AFTER_S = (5, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24)))
"""The waits between attempts that Standard Webhooks suggests. They add up to about three days."""

GONE = "HTTP 410"
"""The failure by which a receiver asks for no more messages."""

_ENDINGS_AT_ONCE = 50
_ALL = select(webhooks).order_by(webhooks.c.created_at)
_ENDINGS = select(endings).order_by(endings.c.ended_at).limit(_ENDINGS_AT_ONCE)
_NEXT_DUE = (
    select(func.min(deliveries.c.due_at))
    .where(deliveries.c.webhook == webhooks.c.id)
    .scalar_subquery()
)
_WITH_WORK = select(webhooks).where(DatabaseTime() >= _NEXT_DUE).order_by(_NEXT_DUE)


class Webhook(NamedTuple):
    """An address that is told when a match ends, as a row of the table `webhooks`."""

    id: str
    url: str
    account: str | None
    """It hears of the matches that this account may list."""
    key: str
    origin: str
    is_gone: bool
    created_at: str
    last_failure: str | None


class Delivery(NamedTuple):
    """One message to one webhook. Its id and body are the same in every attempt."""

    id: str
    webhook: str
    body: bytes
    attempts: int = 0


class Webhooks:
    """Adds and removes webhooks, and keeps their queue of deliveries. Every method blocks."""

    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    def add(self, url: str, account: str | None) -> Webhook:
        key, origin = self._store.key.public.text, self._store.origin
        webhook = Webhook(secrets.token_hex(8), url, account, key, origin, False, utc_now(), None)
        with self._database.writing() as connection:
            if len(connection.execute(_ALL).all()) >= MOST_WEBHOOKS:
                raise InputError(f"an arena has at most {MOST_WEBHOOKS} webhooks")
            connection.execute(insert(webhooks), webhook._asdict())
        return webhook

    def secret(self, webhook: Webhook) -> bytes:
        """Derive the signing secret, so that the database alone does not give it away."""
        key = self._store.key.named(webhook.key)
        halves = (self._store.secret("webhook", [webhook.id, half], key) for half in (0, 1))
        return bytes.fromhex("".join(halves))

    def written_secret(self, webhook: Webhook) -> str:
        """Return the secret in the form that receivers' libraries take."""
        return f"whsec_{b64encode(self.secret(webhook)).decode()}"

    def all(self) -> list[Webhook]:
        return [Webhook(*row) for row in self._database.rows(_ALL)]

    def find(self, webhook_id: str) -> Webhook:
        for webhook in self.all():
            if webhook.id == webhook_id:
                return webhook
        raise InputError(f"there is no webhook {quoted(webhook_id)}; see `arena webhook list`")

    def backlog(self, webhook: Webhook) -> tuple[int, int]:
        """Count the deliveries that are waiting, and those that were given up."""
        counts = select(func.count(deliveries.c.due_at), func.count())
        ((waiting, total),) = self._database.rows(counts.where(deliveries.c.webhook == webhook.id))
        return waiting, total - waiting

    def remove(self, webhook: Webhook) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(deliveries).where(deliveries.c.webhook == webhook.id))
            connection.execute(delete(webhooks).where(webhooks.c.id == webhook.id))

    def retry(self, webhook: Webhook) -> int:
        """Start a webhook again, and make all its deliveries due now. Returns their number."""
        with self._database.writing() as connection:
            _set(connection, webhook, is_gone=False, origin=self._store.origin)
            afresh = update(deliveries).values(attempts=0, due_at=DatabaseTime())
            return connection.execute(afresh.where(deliveries.c.webhook == webhook.id)).rowcount

    def new_endings(self) -> list[tuple[str, float]]:
        """Return the id and time of some ended matches that have no deliveries yet."""
        return [(row.match_id, row.ended_at) for row in self._database.rows(_ENDINGS)]

    def queue(self, by_match: Mapping[str, Sequence[Delivery]]) -> None:
        """Replace endings with their deliveries, unless another replica has done so."""
        with self._database.writing() as connection:
            taken = delete(endings).where(endings.c.match_id.in_(by_match))
            match_ids = connection.scalars(taken.returning(endings.c.match_id)).all()
            present = set(connection.scalars(select(webhooks.c.id)))
            made = (each for match_id in match_ids for each in by_match[match_id])
            if rows := [each._asdict() for each in made if each.webhook in present]:
                connection.execute(insert(deliveries).values(due_at=DatabaseTime()), rows)

    def with_work(self) -> list[Webhook]:
        """Return the webhooks that have a delivery due, with the longest overdue first."""
        found = (Webhook(*row) for row in self._database.rows(_WITH_WORK))
        return [each for each in found if not each.is_gone and each.origin == self._store.origin]

    def claim(self, webhook: Webhook, most: int) -> list[Delivery]:
        """Lease some of a webhook's due deliveries to the caller, and count the attempt."""
        due = (
            select(deliveries.c.id)
            .where(deliveries.c.webhook == webhook.id, deliveries.c.due_at <= DatabaseTime())
            .order_by(deliveries.c.due_at)
            .limit(most)
        )
        with self._database.writing() as connection:
            leased = (
                update(deliveries)
                .where(deliveries.c.id.in_(connection.scalars(due).all()))
                .values(due_at=DatabaseTime() + LEASE_S, attempts=deliveries.c.attempts + 1)
                .returning(*(deliveries.c[name] for name in Delivery._fields))
            )
            return [Delivery(*row) for row in connection.execute(leased)]

    def settle(self, webhook: Webhook, results: Sequence[tuple[Delivery, str | None]]) -> None:
        """Delete each delivery that has no failure, and time the next attempt of the others."""
        with self._database.writing() as connection:
            for delivery, failure in results:
                is_this = deliveries.c.id == delivery.id
                if failure is None:
                    connection.execute(delete(deliveries).where(is_this))
                    continue
                due_at = None
                if delivery.attempts <= len(RETRY_AFTER_S):
                    wait_s = RETRY_AFTER_S[delivery.attempts - 1] * random.uniform(1, 1.1)
                    due_at = DatabaseTime() + wait_s
                is_still_ours = deliveries.c.attempts == delivery.attempts
                later = update(deliveries).where(is_this, is_still_ours).values(due_at=due_at)
                connection.execute(later)
            if failures := [failure for _, failure in results if failure]:
                _set(connection, webhook, last_failure=f"{utc_now()} {failures[-1]}")
            if GONE in failures:
                _set(connection, webhook, is_gone=True)


def _set(connection: Connection, webhook: Webhook, **values: object) -> None:
    connection.execute(update(webhooks).where(webhooks.c.id == webhook.id).values(**values))
