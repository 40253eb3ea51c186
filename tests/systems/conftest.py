import pytest

from tests.support.postgres import Postgres, find_programs
from tests.support.reference import unavailable


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        unavailable("PostgreSQL is not installed")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(postgres):
    """The URL of an empty PostgreSQL database."""
    return postgres.new_database()
