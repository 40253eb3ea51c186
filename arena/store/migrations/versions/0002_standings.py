"""Adds the tables for leaderboards and agents' pages, and an index for the lobby's filters."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_LONG = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_COUNTS = (
    *("won", "drawn", "lost", "moves", "defaults"),
    *("reports", "truthful", "judged", "breaches", "kept", "broken"),
)


def upgrade() -> None:
    op.create_index("matches_by_both", "matches", ["mechanism", "status", "leaf"])
    op.create_table(
        "rulings",
        sa.Column("leaf", _LONG, primary_key=True, autoincrement=False),
        sa.Column("mechanism", sa.Text, nullable=False),
        sa.Column("ruling", sa.Text, nullable=False),
        sa.Column("result", sa.JSON),
    )
    op.create_index("rulings_by_kind", "rulings", ["ruling", "mechanism", "leaf"])
    op.create_table(
        "ruling_counts",
        sa.Column("mechanism", sa.Text, primary_key=True),
        sa.Column("ruling", sa.Text, primary_key=True),
        sa.Column("matches", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("agent", sa.Text, primary_key=True),
        sa.Column("mechanism", sa.Text, primary_key=True),
        sa.Column("identity", sa.JSON, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in _COUNTS),
    )
    op.create_table(
        "appearances",
        sa.Column("agent", sa.Text, primary_key=True),
        sa.Column("leaf", _LONG, primary_key=True, autoincrement=False),
        sa.Column("tally", sa.JSON, nullable=False),
    )
    op.create_table(
        "boards",
        sa.Column("mechanism", sa.Text, primary_key=True),
        sa.Column("rated", sa.BigInteger, nullable=False),
        sa.Column("board", sa.JSON, nullable=False),
    )
