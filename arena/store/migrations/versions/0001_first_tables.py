"""Creates the tables for matches, records, seats, the log, replicas and tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_LONG = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "logs",
        sa.Column("origin", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("size", _LONG, nullable=False),
    )
    op.create_table(
        "subtrees",
        sa.Column("node", _LONG, primary_key=True, autoincrement=False),
        sa.Column("hash", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "matches",
        sa.Column("leaf", _LONG, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("mechanism", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("hosted", sa.Boolean, nullable=False),
        sa.Column("listing", sa.JSON, nullable=False),
        sa.Column("series", sa.Text),
        sa.Column("number", _LONG),
    )
    op.create_index("matches_by_series", "matches", ["series", "number"], unique=True)
    op.create_index("matches_by_status", "matches", ["status", "leaf"])
    op.create_index("matches_by_mechanism", "matches", ["mechanism", "leaf"])
    op.create_table(
        "records",
        sa.Column("match_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("line", sa.LargeBinary, nullable=False),
        sa.Column("seat", sa.Integer),
        sa.Column("turn", _LONG),
        sa.Column("receipt", sa.Text),
        sa.Column("attachments", sa.LargeBinary),
    )
    op.create_table(
        "seats",
        sa.Column("token_hash", sa.Text, primary_key=True),
        sa.Column("match_id", sa.Text, nullable=False),
        sa.Column("seat", sa.Integer, nullable=False),
        sa.Column("context_id", sa.Text, nullable=False),
        sa.Column("account", sa.Text),
    )
    op.create_table(
        "clock",
        sa.Column("version", _LONG, nullable=False),
        sa.Column("last_tick", sa.Double, nullable=False),
    )
    op.execute("INSERT INTO clock VALUES (0, 0)")
    op.create_table(
        "progress",
        sa.Column("match_id", sa.Text, primary_key=True),
        sa.Column("version", _LONG, nullable=False),
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("is_over", sa.Boolean, nullable=False),
        sa.Column("deadline", sa.Double, nullable=False),
        sa.Column("allowed_s", sa.Double, nullable=False),
        sa.Column("returned", sa.JSON),
    )
    op.create_table(
        "replicas",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("last_beat", sa.Double, nullable=False),
    )
    op.create_table(
        "duties",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
    )
    op.create_table(
        "assessments",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("account", sa.Text),
        sa.Column("context_id", sa.Text, nullable=False),
        sa.Column("planned", sa.Integer, nullable=False),
        sa.Column("roles", sa.JSON, nullable=False),
        sa.Column("failure", sa.JSON),
    )
    op.create_table(
        "tokens",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
    )
