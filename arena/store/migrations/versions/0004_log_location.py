"""Where a log's database is, so that a copy of the database can be told from it."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("logs", sa.Column("location", sa.Text))
