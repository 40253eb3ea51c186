"""Deletes the fitted leaderboards, so that they are fitted again by what each agent gains."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("DELETE FROM boards")
