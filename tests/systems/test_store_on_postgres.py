"""The store's tests again, with this folder's `database`, and some for PostgreSQL alone."""

import pytest
from sqlalchemy import text

from arena.store.database import Database, DatabaseFailed
from tests.store.test_either_database import *  # noqa: F403
from tests.support.postgres import PASSWORD


def test_a_commit_waits_for_the_disk_even_where_the_default_is_not_to(postgres, database):
    postgres.execute(f"ALTER DATABASE {database.rpartition('/')[2]} SET synchronous_commit = off")
    opened = Database(database)
    with opened.writing() as connection:
        assert connection.scalar(text("SHOW synchronous_commit")) == "on"
    opened.close()


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (PASSWORD, f"{PASSWORD}x", "password authentication failed"),
        ("/arena_", "/missing_", "does not exist"),
        ("/arena_", f"/{PASSWORD}", "does not exist"),
    ],
)
def test_a_refused_connection_names_its_cause_and_no_password(database, right, wrong, cause):
    with pytest.raises(DatabaseFailed, match=cause) as refusal:
        Database(database.replace(right, wrong))
    assert PASSWORD not in str(refusal.value)
