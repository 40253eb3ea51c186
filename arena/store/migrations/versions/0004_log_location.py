"""Adds the location of a log's database, so that a copy can be told from the original."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("logs", sa.Column("location", sa.Text))
