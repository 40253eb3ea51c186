"""Records which matches are private and who is in them, and takes them off the leaderboards."""

import orjson
import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_LONG = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_PAGE = 1000
_INDEXES = {
    "listed_matches": [],
    "listed_by_status": ["status"],
    "listed_by_mechanism": ["mechanism"],
    "listed_by_both": ["mechanism", "status"],
}

_matches = sa.table(
    "matches",
    sa.column("leaf"),
    sa.column("id"),
    sa.column("disclosure"),
    sa.column("listing", sa.JSON),
)
_records = sa.table(
    "records", sa.column("match_id"), sa.column("position"), sa.column("line", sa.LargeBinary)
)


def upgrade() -> None:
    disclosure = sa.Column("disclosure", sa.Text, nullable=False, server_default="private")
    op.add_column("matches", disclosure)
    _relist(op.get_bind())
    for name, columns in _INDEXES.items():
        op.create_index(name, "matches", ["disclosure", *columns, "leaf"])
    op.create_table(
        "members",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("leaf", _LONG, primary_key=True, autoincrement=False),
        sa.Column("seat", sa.Integer, primary_key=True, autoincrement=False),
    )
    op.execute(
        "INSERT INTO members SELECT DISTINCT account, leaf, seat "
        "FROM seats JOIN matches ON matches.id = seats.match_id "
        "WHERE account IS NOT NULL AND disclosure <> 'public'"
    )
    op.execute(
        "DELETE FROM rulings WHERE leaf IN (SELECT leaf FROM matches WHERE disclosure <> 'public')"
    )
    op.execute("DELETE FROM ruling_counts")
    op.execute(
        "INSERT INTO ruling_counts SELECT mechanism, ruling, count(*) FROM rulings "
        "WHERE ruling <> 'waiting' GROUP BY mechanism, ruling"
    )


def _relist(connection: sa.Connection) -> None:
    """Copy from each match's open event what its listing now holds."""
    firsts = (
        sa.select(_matches.c.leaf, _matches.c.listing, _records.c.line)
        .join(_records, (_records.c.match_id == _matches.c.id) & (_records.c.position == 0))
        .order_by(_matches.c.leaf)
        .limit(_PAGE)
    )
    relist, after = sa.update(_matches).where(_matches.c.leaf == sa.bindparam("which")), -1
    while page := connection.execute(firsts.where(_matches.c.leaf > after)).all():
        rows = []
        for leaf, listing, line in page:
            opened = orjson.loads(line)["event"]
            source = "given" if "values" in opened["secret_params"] else "dealt"
            added = {
                "format": opened["v"],
                "open_moves": opened["open_moves"],
                "values": "own" if opened["own_values"] else source,
            }
            rows.append(
                {"which": leaf, "disclosure": opened["disclosure"], "listing": listing | added}
            )
        connection.execute(relist, rows)
        after = page[-1].leaf
