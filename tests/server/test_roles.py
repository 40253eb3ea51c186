"""What each role of token may do, and when a token ends."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from arena.cli.token import read_expiry
from arena.core.errors import InputError
from arena.ledger.disclosure import export
from arena.referee.opening import write_time
from arena.server.callers import Caller
from tests.support.processes import run_json
from tests.support.web import Arena

pytestmark = pytest.mark.anyio


@pytest.fixture
async def web(data):
    async with Arena(data, "second_price", needs_token=True) as opened:
        yield opened


def holder(web, role):
    account, token = web.store.tokens.create(role, role)

    def call(operation, **arguments):
        return web.operations.call(operation, arguments, Caller("mcp", account))

    call.headers = {"Authorization": f"Bearer {token}"}
    return call


async def test_an_auditor_gets_the_whole_transcript_once_the_match_ends(web):
    player, auditor = holder(web, "player"), holder(web, "auditor")
    match_id = (await player("open_second_price", seats=["open", "truthful"]))["match_id"]
    seat_token = (await player("join_match", match_id=match_id))["seat_token"]
    assert [m["match_id"] for m in (await auditor("list_matches"))["matches"]] == [match_id]
    assert (await auditor("get_result", match_id=match_id, transcript=True))["transcript"] is None
    turn = await player("wait_for_turn", seat_token=seat_token)
    await player("submit_move", seat_token=seat_token, turn=turn["turn"], action={"bid": 7})

    whole = export(web.store.lines(match_id), "auditor")
    result = await auditor("get_result", match_id=match_id, transcript=True)
    assert (result["transcript"], result["verification"]["status"]) == (whole, "valid")
    address = f"/matches/{match_id}/transcript.jsonl"
    assert (await web.http.get(address, headers=auditor.headers)).text == whole
    assert (
        "an auditor" in (await web.http.get(f"/matches/{match_id}", headers=auditor.headers)).text
    )
    for other in player, holder(web, "organiser"), holder(web, "metrics"):
        assert (await web.http.get(address, headers=other.headers)).status_code == 404


@pytest.mark.parametrize("role", ["auditor", "metrics"])
async def test_a_reader_can_neither_open_nor_join(web, role):
    match_id = (await holder(web, "player")("open_second_price"))["match_id"]
    reader = holder(web, role)
    for operation, arguments in (
        ("open_second_price", {}),
        ("next_match", {"mechanism": "second_price"}),
        ("join_match", {"match_id": match_id}),
    ):
        with pytest.raises(InputError, match="may only read"):
            await reader(operation, **arguments)


async def test_a_join_only_player_joins_but_opens_nothing_even_by_matchmaking(web):
    supplier = holder(web, "join-only")
    for operation, arguments in (
        ("open_second_price", {}),
        ("next_match", {"mechanism": "second_price"}),
        ("join_match", {"mechanism": "second_price"}),
    ):
        with pytest.raises(InputError, match="may only join"):
            await supplier(operation, **arguments)
    assert web.store.page().listings == []
    waiting = await holder(web, "player")("next_match", mechanism="second_price")
    joined = await supplier("join_match", mechanism="second_price")
    assert joined["match_id"] == waiting["match_id"]


async def test_a_token_in_use_stops_working_when_it_expires(web, monkeypatch):
    monkeypatch.setattr("arena.server.callers._TRUSTED_FOR_S", 0.01)
    expires_at = write_time(datetime.now(UTC) + timedelta(hours=1))
    headers = {"Authorization": f"Bearer {web.store.tokens.create('', 'player', expires_at)[1]}"}
    assert (await web.http.get("/", headers=headers)).status_code == 200
    monkeypatch.setattr("arena.store.tokens.utc_now", lambda: expires_at)
    await asyncio.sleep(0.02)
    assert (await web.http.get("/", headers=headers)).status_code == 401
    assert not web.store.tokens.any_exist()


def test_an_expiry_is_a_length_of_time_or_a_moment(data):
    (made,) = run_json("token", "create", "--expires", "30d", "--data", data)
    left = datetime.fromisoformat(made["expires_at"]) - datetime.now(UTC)
    assert timedelta(days=29, hours=23) < left <= timedelta(days=30)
    assert read_expiry("2999-06-30") == "2999-06-30T00:00:00.000Z"
    assert read_expiry("2999-06-30 17:00+02:00") == "2999-06-30T15:00:00.000Z"
    for bad in "", "30", "0d", "soon", "2001-01-01", "6/7/2999", "9999-12-31T23:00-05:00":
        with pytest.raises(InputError, match="--expires"):
            read_expiry(bad)
