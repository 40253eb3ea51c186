import os

import pytest

from tests.support.postgres import Postgres, find_programs


def require(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def postgres():
    require(find_programs(), "PostgreSQL")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(postgres):
    """The URL of an empty PostgreSQL database."""
    return postgres.new_database()
