"""Matches, their records and seats, the log, and tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "logs",
        sa.Column("origin", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
    )
    op.create_table(
        "subtrees",
        sa.Column("height", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("hash", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "matches",
        sa.Column("leaf", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("mechanism", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("hosted", sa.Boolean, nullable=False),
        sa.Column("listing", sa.JSON, nullable=False),
    )
    op.create_index("matches_by_status", "matches", ["status", "leaf"])
    op.create_index("matches_by_mechanism", "matches", ["mechanism", "leaf"])
    op.create_table(
        "records",
        sa.Column("match_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("line", sa.LargeBinary, nullable=False),
        sa.Column("seat", sa.Integer),
        sa.Column("turn", sa.Integer),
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
        "calls",
        sa.Column("match_id", sa.Text, primary_key=True),
        sa.Column("seat", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("target", sa.JSON, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
    )
