import os

import pytest
from hypothesis import settings

from arena.inputs.data_folder import DataFolder
from arena.store.store import Store
from tests.support.processes import Server

# The tests start hundreds of processes, and each would compile our source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# They also make hundreds of HTTP clients, all for loopback, and each would load every authority.
os.environ.pop("SSL_CERT_FILE", None)
os.environ["SSL_CERT_DIR"] = os.devnull

Server.is_forked = True

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """The user's data folder. No test may touch the real one."""
    monkeypatch.setenv("ARENA_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def store(data, database):
    """On the `database` of the test's own folder."""
    with Store(DataFolder(data), database) as opened:
        yield opened


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("arena")) as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"
