import pytest


@pytest.fixture
def database(tmp_path):
    """The URL of an empty SQLite database. tests/systems gives the same tests PostgreSQL."""
    return f"sqlite:///{tmp_path / 'elsewhere.db'}"
