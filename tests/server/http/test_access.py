"""Tokens and roles, reserved seats, and matchmaking."""

import pytest
from a2a.client import ClientConfig, create_client, minimal_agent_card
from a2a.types import GetTaskRequest
from a2a.utils.errors import TaskNotFoundError
from httpx import AsyncClient

import arena
from arena.cli.serve import serve
from arena.inputs.data_folder import DataFolder
from arena.store.store import Store
from tests.server.operations.test_service import at_once
from tests.support.forgery import check, events, parsed, resigned
from tests.support.processes import Server, ToolError, run, run_json


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    data = tmp_path_factory.mktemp("guarded")
    (made,) = run_json("token", "create", "--role", "organiser", "--data", data)
    with Store(DataFolder(data)) as store:
        tokens = {name: store.tokens.create(name, "player")[1] for name in ("ann", "bo")}
    with Server(data, "--require-tokens", "--public-url", "https://arena.example") as server:
        server.tokens = {**tokens, "boss": made["token"]}
        yield server


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_beyond_loopback_it_does_not_start_without_tokens(host, monkeypatch):
    monkeypatch.setattr("arena.server.listener.Listening", None)
    with pytest.raises(arena.InputError, match="arena token create"):
        serve(host=host)


def test_calls_need_a_token_and_only_its_hash_is_stored(guarded):
    for path in ("/mcp", "/a2a", "/a2a/rest/message:send", "/a2a/rest/v1/message:send"):
        for headers in ({}, {"Authorization": "Bearer guess"}):
            assert guarded.post(path, json={}, headers=headers).status_code == 401
    card = guarded.http.get(
        f"{guarded.url}/.well-known/agent-card.json", headers={"Host": "arena.example"}
    )
    assert card.json()["supportedInterfaces"][0]["url"] == "https://arena.example/a2a"
    assert "bearer" in card.json()["securitySchemes"]
    stored = b"".join(path.read_bytes() for path in guarded.data.glob("arena.db*"))
    assert not any(token.encode() in stored for token in guarded.tokens.values())


@pytest.mark.parametrize("protocol", ["a2a", "mcp"])
def test_the_client_says_that_a_token_is_needed_and_plays_with_one(guarded, protocol):
    token = guarded.tokens["ann"]
    match_id = arena.open_match(guarded.url, "second_price", ["open"], token=token)
    with pytest.raises(arena.InputError, match="needs a valid token"):
        arena.join(guarded.url, "truthful", match=match_id, protocol=protocol)
    match = arena.join(guarded.url, "truthful", match=match_id, protocol=protocol, token=token)
    assert match.verify().seats[0].account


@pytest.mark.anyio
async def test_one_caller_never_reaches_anothers_seat_or_task_even_with_its_ids(guarded):
    ann, bo = guarded.tokens["ann"], guarded.tokens["bo"]
    match_id = guarded.open("second_price", ["open", "open"], token=ann)
    seat = guarded.join(match_id, token=ann, request_id="1")
    assert guarded.join(match_id, token=bo, request_id="1") != seat
    for tool, more in (
        ("wait_for_turn", {}),
        ("get_result", {"match_id": match_id}),
        ("submit_move", {"turn": 1, "skip": True}),
    ):
        with pytest.raises(ToolError, match="not one that join_match gave you"):
            guarded.call(tool, token=bo, seat_token=seat, **more)

    async def task_as(token):
        async with AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http:
            card = minimal_agent_card(f"{guarded.url}/a2a", ["JSONRPC"])
            client = await create_client(card, ClientConfig(httpx_client=http))
            return await client.get_task(GetTaskRequest(id=seat))

    assert (await task_as(ann)).id == seat
    with pytest.raises(TaskNotFoundError):
        await task_as(bo)


def test_only_an_organiser_names_a_url_and_a_private_one_is_refused_even_then(guarded):
    for who, cause in (("ann", "only an organiser"), ("boss", "--allow-target")):
        with pytest.raises(ToolError, match=cause):
            guarded.open("second_price", [guarded.url], token=guarded.tokens[who])


def test_matchmaking_never_seats_an_account_against_itself(guarded):
    def next_for(who):
        return guarded.call("join_match", token=guarded.tokens[who], mechanism="pact")["match_id"]

    first, second = next_for("ann"), next_for("ann")
    assert first != second
    assert [next_for("bo"), next_for("bo")] == [first, second]


def test_callers_who_name_a_mechanism_at_once_fill_matches_but_never_a_rigged_one(server):
    rigged = server.open("gsp", ["open"] * 3, values=[1, 2, 3])
    rushed = server.open("gsp", ["open"] * 3, timeout_s=0.01)
    server.open("gsp", ["open", "open", "invite"])  # its guest may take a day to come
    joined = at_once(
        lambda n: server.call("join_match", **{("mechanism", "match_id")[n % 2]: "gsp"}), 6
    )
    assert len({(each["match_id"], each["seat"]) for each in joined}) == 6
    assert len({each["match_id"] for each in joined} - {rigged, rushed}) == 2
    assert not {each["match_id"] for each in joined} & {rigged, rushed}
    matches = at_once(lambda _: arena.join(server.url, "truthful", mechanism="all_pay"), 3)
    assert len({match.match_id for match in matches}) == 1


def test_a_reserved_seat_goes_only_to_its_key_or_invitation_and_never_to_a_name(server, tmp_path):
    reserved = run("key").stdout.strip()
    match_id, (invitation,) = arena.open_with_invitations(
        server.url, "first_price", ["invite", reserved]
    )
    _, (elsewhere,) = arena.open_with_invitations(server.url, "first_price", ["invite"])
    assert invitation not in str(server.call("get_match", match_id=match_id))
    for attempt in ({"name": reserved[:64]}, {"seat": 0}, {"seat": 1}, {"invitation": elsewhere}):
        with pytest.raises(ToolError, match=r"no free seat|not free|not an invitation"):
            server.join(match_id, **attempt)
    with pytest.raises(arena.InputError, match="no free seat"):
        arena.join(server.url, "truthful", match=match_id, data=tmp_path / "stranger")
    options = [{"invitation": invitation, "data": tmp_path / "guest"}, {}]
    copies = at_once(lambda n: arena.join(server.url, "truthful", match=match_id, **options[n]), 2)
    assert [copy.seat for copy in copies] == [0, 1]

    lines, key = parsed(copies[0].transcript), DataFolder(server.data).arena_key()
    (join,) = [line["event"] for line in events(lines, "join") if line["event"]["seat"] == 1]
    for field in ("key", "jws", "body"):
        del join[field]
    assert "reserved for another" in check(resigned(lines, key), key).cause


def test_one_call_a_turn_and_a_repaired_move_can_be_repeated(server):
    match_id = server.open("alternating_offers", ["open", "boulware"], rounds=3)
    token = server.join(match_id)
    turn, calls = server.turn(token), 0
    while turn["status"] != "finished":
        move = {"seat_token": token, "turn": turn["turn"], "action": 'OK: {"Type": "PASS"}'}
        answer = server.call("submit_move", **move, wait_s=20)
        assert server.call("submit_move", **move)["receipt"] == answer["receipt"]
        turn, calls = answer["next"], calls + 1
    assert calls == 3
    assert "OK:" in server.result(match_id, token)["attachments"]
    assert "OK:" not in str(server.result(match_id))
