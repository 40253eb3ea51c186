"""Adds the text of the log's leaves, for monitors, and the time at which a token was revoked."""

from collections.abc import Iterator

import orjson
import sqlalchemy as sa
from alembic import op

from arena.ledger.records import commitment, log_leaf

revision = "0003"
down_revision = "0002"

_PAGE = 1000


def upgrade() -> None:
    op.add_column("subtrees", sa.Column("leaf", sa.LargeBinary))
    op.add_column("tokens", sa.Column("revoked_at", sa.Text))
    connection, after = op.get_bind(), -1
    later = sa.text(f"SELECT leaf, id FROM matches WHERE leaf > :after ORDER BY leaf LIMIT {_PAGE}")
    while page := connection.execute(later, {"after": after}).all():
        rows = [
            {"node": 2 * index, "leaf": leaf}
            for first, match_id in page
            for index, leaf in _leaves_of(connection, first, match_id)
        ]
        connection.execute(sa.text("UPDATE subtrees SET leaf = :leaf WHERE node = :node"), rows)
        after = page[-1][0]


def _leaves_of(connection: sa.Connection, first: int, match_id: str) -> Iterator[tuple[int, bytes]]:
    yield first, log_leaf("open", match_id, match_id)
    query = sa.text("SELECT line FROM records WHERE match_id = :id ORDER BY position DESC LIMIT 2")
    last, before = map(orjson.loads, connection.scalars(query, {"id": match_id}))
    if "proof" in last:
        ending = before["event"]
        yield last["proof"]["end"]["index"], log_leaf(ending["type"], match_id, commitment(ending))
