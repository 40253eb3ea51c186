"""What a server holds on to: room for its connections, and nothing of matches that are over."""

import gc
import resource
import sys

import pytest

from arena.inputs.data_folder import DataFolder
from arena.referee.referee import Referee
from arena.server.callers import Caller
from arena.server.listener import allow_many_connections
from arena.server.matches.live import LiveMatch
from arena.server.operations.dispatch import Operations
from arena.store.store import Store
from tests.support.processes import run


def test_the_usual_limit_of_open_files_is_raised():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, before[1]))
    try:
        allow_many_connections()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] >= 4096
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def matches_in_memory():
    gc.collect()
    return sum(type(each) in (LiveMatch, Referee) for each in gc.get_objects())


@pytest.mark.anyio
async def test_a_match_that_is_over_leaves_memory(data):
    with Store(DataFolder(data)) as store:
        operations, before = Operations(store, ["first_price"]), matches_in_memory()

        async def call(operation, **arguments):
            return await operations.call(operation, arguments, Caller("mcp"))

        async with operations.service.manager.running():
            seats = []
            for _ in range(5):
                opened = await call("open_first_price", seats=["open", "truthful"])
                seats.append(await call("join_match", match_id=opened["match_id"]))
            assert matches_in_memory() > before
            for seat in seats:
                token = seat["seat_token"]
                await call("submit_move", seat_token=token, turn=1, action={"bid": 1}, wait_s=1)
                await call("get_result", match_id=seat["match_id"], seat_token=token)
            await operations.service.manager.sync()
            assert matches_in_memory() <= before


def test_publishing_every_mechanism_and_agent_loads_no_numerical_library():
    publish = """if True:
        import sys
        from arena.core import catalog
        list(map(catalog.find_agent, catalog.agent_names()))
        list(map(catalog.find_mechanism, catalog.mechanism_names()))
        print(sorted({"numpy", "scipy"} & sys.modules.keys()))"""
    assert run("-c", publish, command=[sys.executable]).stdout == "[]\n"
