"""Ways round the limits: each greedy caller here keeps within its count of requests."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import httpx
import pytest

from arena.core.errors import Unavailable
from arena.inputs.data_folder import DataFolder
from arena.referee.runner import MatchRunner
from arena.server.app import create_app
from arena.server.callers import Caller
from arena.server.http import rate_limit
from arena.server.limits import Limits, OverLimit
from arena.server.operations.dispatch import Operations
from arena.server.operations.results import Results
from arena.server.operations.search_queue import SearchQueue
from arena.store.database import DatabaseFailed
from arena.store.store import Store

pytestmark = pytest.mark.anyio

URL = "http://127.0.0.1"


class Arena:
    def __init__(self, store, limits):
        self.store = store
        self.operations = Operations(store, ["second_price", "pact"], limits=limits)
        self.app = create_app(self.operations, [URL], needs_token=True, is_public=True)
        self.account, self.token = store.tokens.create("ann", "player")

    def caller(self, address="192.0.2.1", token=None):
        transport = httpx.ASGITransport(self.app, client=(address, 1))
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.AsyncClient(transport=transport, base_url=URL, headers=headers)

    async def call(self, operation, **arguments):
        return await self.operations.call(operation, arguments, Caller("mcp", self.account))

    async def open(self, mechanism, *seats, **arguments):
        return (await self.call(f"open_{mechanism}", seats=list(seats), **arguments))["match_id"]


@pytest.fixture
def arena_with(tmp_path):
    @asynccontextmanager
    async def running(**limits):
        with Store(DataFolder(tmp_path)) as store:
            arena = Arena(store, Limits(**limits))
            async with arena.app.router.lifespan_context(arena.app):
                yield arena

    return running


@pytest.fixture
def spent(monkeypatch):
    """Seconds that dear calls seem to take."""
    seconds = [0]
    monkeypatch.setattr(rate_limit, "monotonic", lambda: time.monotonic() + seconds[0])
    return seconds


def message(**data):
    sent = {"messageId": "m" * 32, "role": "ROLE_USER", "parts": [{"data": data}]}
    return {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": sent}}


async def test_a_large_body_counts_as_many_requests(arena_with):
    async with arena_with(requests_per_s=1) as arena:
        greedy = arena.caller()
        await greedy.post("/api/get_match", json={"match_id": "a" * 500_000})
        refusal = await greedy.get("/arena.pub")
        assert refusal.status_code == 429
        assert int(refusal.headers["Retry-After"]) > 10
        assert (await arena.caller("192.0.2.2").get("/arena.pub")).status_code == 200


async def test_a_page_is_not_refused_its_scripts_and_styles(arena_with):
    async with arena_with(requests_per_s=2) as arena:
        files = [arena.caller().get("/static/api.js") for _ in range(30)]
        assert {each.status_code for each in await asyncio.gather(*files)} == {200}


async def test_wrong_tokens_are_refused_before_the_database_is_asked(arena_with, monkeypatch):
    async with arena_with(requests_per_s=2) as arena:
        honest, asked, tokens = arena.caller(token=arena.token), [], arena.store.tokens
        assert (await honest.get("/arena.pub")).status_code == 200
        look_up = tokens.look_up
        monkeypatch.setattr(tokens, "look_up", lambda token: asked.append(token) or look_up(token))
        await asyncio.gather(*(arena.caller(token=f"wrong{n}").get("/mcp") for n in range(50)))
        assert 0 < len(asked) < 20
        assert (await honest.get("/arena.pub")).status_code == 200


async def test_visitors_cannot_take_the_connections_that_players_need(arena_with):
    done = asyncio.Event()

    async def slowly():
        await done.wait()
        yield b"{}"

    async with arena_with(connections=2, all_connections=4) as arena:
        visitors = [arena.caller(f"192.0.2.{n}").post("/", content=slowly()) for n in range(4)]
        held = asyncio.gather(*visitors)
        await asyncio.sleep(0.1)
        answer = await arena.caller(token=arena.token).get("/arena.pub")
        done.set()
        await held
        assert answer.status_code == 200


async def test_a_blocking_a2a_call_that_hung_up_gives_its_connection_back(arena_with, monkeypatch):
    monkeypatch.setattr("arena.server.a2a.handler._KEEP_ALIVE_S", 0.01)
    async with arena_with(connections=1) as arena:
        match_id = await arena.open("pact", "open", "open")

        async def hanging_up(scope, receive, send):
            unread = [{**await receive(), "more_body": False}]

            async def then_gone():
                return unread.pop() if unread else {"type": "http.disconnect"}

            await arena.app(scope, then_gone, send)

        player = arena.caller(token=arena.token)
        gone = httpx.AsyncClient(transport=httpx.ASGITransport(hanging_up), headers=player.headers)
        joining = gone.post(f"{URL}/a2a", json=message(op="join_match", match_id=match_id))
        await asyncio.wait_for(joining, 10)
        described = await player.post("/api/get_match", json={"match_id": match_id})
        assert described.json()["free_seats"] == [1]


@pytest.mark.parametrize("way", ["api", "page", "transcript", "tool", "resource", "a2a"])
async def test_reading_results_is_charged_by_every_way_in(arena_with, spent, monkeypatch, way):
    result = Results.result

    def slow(*arguments):
        spent[0] += 30
        return result(*arguments)

    monkeypatch.setattr(Results, "result", slow)
    async with arena_with(work_s_per_minute=6) as arena:
        match_id = await arena.open("second_price", "truthful", "truthful")
        asked = {"match_id": match_id}
        greedy = arena.caller(token=arena.token if way in ("tool", "resource", "a2a") else None)

        def mcp(method, **params):
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return greedy.post("/mcp", json=body, headers={"Accept": "application/json"})

        read = {
            "api": lambda: greedy.post("/api/get_result", json=asked),
            "page": lambda: greedy.get(f"/matches/{match_id}"),
            "transcript": lambda: greedy.get(f"/matches/{match_id}/transcript.jsonl"),
            "tool": lambda: mcp("tools/call", name="get_result", arguments=asked),
            "resource": lambda: mcp("resources/read", uri=f"arena://matches/{match_id}/transcript"),
            "a2a": lambda: greedy.post("/a2a", json=message(op="get_result", **asked)),
        }[way]
        assert "second_price" in (await read()).text
        refusal = await read()
        assert "busy for 6 s a minute; try again in 2" in refusal.text
        assert "retry_after_s" in refusal.text or int(refusal.headers["Retry-After"]) >= 240
        other = await arena.caller("192.0.2.2").post("/api/get_result", json=asked)
        assert other.json()["status"] == "finished"


async def test_hanging_up_escapes_neither_the_charge_nor_the_count_of_matches(spent):
    async def is_live(match_id):
        return True

    quota = rate_limit.Quota(Limits(work_s_per_minute=6, open_matches=1), is_live)

    async def hang_up_on(caller, seconds):
        begun, stored = asyncio.Event(), asyncio.Event()

        async def store():
            await stored.wait()
            spent[0] += seconds
            return {"match_id": "a"}

        async def opening():
            begun.set()
            return await asyncio.shield(store())

        call = asyncio.create_task(quota.enter(caller, None, opening))
        await begun.wait()
        call.cancel()
        with suppress(asyncio.CancelledError):
            await call
        stored.set()
        await quota.enter(caller, None, opening)

    with pytest.raises(OverLimit, match="busy for 6 s"):
        await hang_up_on("slow", 30)
    with pytest.raises(OverLimit, match="1 matches unfinished"):
        await hang_up_on("quick", 0)


async def test_waiting_for_a_database_that_is_away_is_not_charged(spent):
    async def failing():
        spent[0] += 30
        raise DatabaseFailed("away")

    quota = rate_limit.Quota(Limits(work_s_per_minute=6), None)
    for _ in range(2):
        with pytest.raises(DatabaseFailed):
            await quota.work("honest", failing)


async def test_a_search_that_spent_its_time_behind_another_may_try_again():
    searches = SearchQueue(0.1, SimpleNamespace(ask=lambda _: asyncio.Event().wait()))
    first, second = await asyncio.gather(searches.run({}), searches.run({}), return_exceptions=True)
    assert "try a smaller problem" in str(first)
    assert isinstance(second, Unavailable)


async def test_builtin_seats_of_many_matches_leave_room_for_other_calls(arena_with, monkeypatch):
    play_turn, turns, longest = MatchRunner.play_turn, [0], 0

    def slow(table):
        turns[0] += 1
        until = time.thread_time() + 0.011
        while time.thread_time() < until:
            pass
        return play_turn(table)

    monkeypatch.setattr(MatchRunner, "play_turn", slow)
    async with arena_with() as arena:
        matches = [arena.open("pact", "truthful", "truthful", rounds=4) for _ in range(3)]
        playing = asyncio.gather(*matches)
        while not playing.done():
            before = turns[0]
            await asyncio.sleep(0)
            longest = max(longest, turns[0] - before)
        await playing
    assert turns[0] > 12
    assert longest <= 3


async def test_a_match_whose_record_passes_its_limit_is_aborted_and_verifies(arena_with):
    async with arena_with(match_bytes=5000) as arena:
        match_id = await arena.open("pact", "truthful", "truthful", rounds=100)
        result = await arena.call("get_result", match_id=match_id)
    assert (result["aborted"], result["verification"]["status"]) == ("too_long", "valid")
