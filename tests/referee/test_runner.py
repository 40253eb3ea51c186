"""Agents in this process: whatever they do, the match ends and verifies."""

import asyncio
import sys
import threading

import pytest

import arena
from arena.inputs.data_folder import DataFolder
from arena.ledger.disclosure import export
from arena.store.store import Store
from arena_mechanisms.auctions.first_price import FirstPrice
from tests.support.forgery import events, parsed


@pytest.fixture
def never():
    released = threading.Event()
    yield released
    released.set()


def test_an_agent_that_fails_in_any_way_gets_the_default(never, caplog):
    async def sleeps(turn):
        await asyncio.sleep(600)

    async def blocks_its_loop(turn):
        never.wait()

    failures = [
        (lambda turn: never.wait(), "timeout"),
        (sleeps, "timeout"),
        (blocks_its_loop, "timeout"),
        (lambda turn: 1 / 0, "error"),
        (lambda turn: sys.exit(1), "error"),
        (lambda turn: {"bid": 101}, "illegal"),
        (lambda turn: None, "malformed"),
        (lambda turn: {"bid": float("nan")}, "malformed"),
        (lambda turn: {"bid": "\ud800"}, "malformed"),
        (lambda turn: {"bid": "x" * 10**6}, "malformed"),
    ]
    for agent, reason in failures:
        match = arena.play("second_price", [agent], timeout_s=0.3 if reason == "timeout" else 60)
        assert [
            line["event"]["reason"] for line in events(parsed(match.transcript), "default")
        ] == [reason]
        assert match.verify().status == "valid"
    assert "ZeroDivisionError" in caplog.text


def test_an_agent_that_hangs_for_good_costs_three_deadlines_and_not_one_a_turn(never):
    match = arena.play("alternating_offers", [lambda turn: never.wait()], timeout_s=0.05)
    reasons = [line["event"]["reason"] for line in events(parsed(match.transcript), "default")]
    assert reasons == ["timeout"] * 3 + ["absent"] * 17


def test_one_slow_seat_does_not_cost_another_its_move(never):
    agents = [lambda turn: never.wait(), lambda turn: {"bid": 0}, lambda turn: 1 / 0]
    assert arena.play("first_price", agents, timeout_s=0.5).outcome["allocation"] == [0, 1, 0]


def test_seats_that_act_at_once_think_at_once():
    together = threading.Barrier(3, timeout=30)
    assert arena.play("first_price", [lambda turn: {"bid": together.wait()}] * 3).defaults == 0


def test_nothing_that_an_agent_does_to_its_turn_reaches_the_match():
    def vandal(turn):
        if turn.view["standing_offer"]:
            turn.view["standing_offer"]["deal"].clear()
            turn.view["history"][0].clear()
            turn.values["reservation"] = 10**6
            turn.params.clear()
        return {"type": "accept", "offer": 1}

    match = arena.play("alternating_offers", ["boulware", vandal])
    assert match.verify().status == "valid"
    assert len(match.outcome["summary"]["deal"]) == 3


@pytest.mark.anyio
async def test_play_works_where_an_event_loop_is_running_as_in_a_notebook():
    async def agent(turn):
        await asyncio.sleep(0)
        return {"bid": turn.values}

    match = arena.play("second_price", [agent])
    assert (match.verify().status, match.defaults) == ("valid", 0)


def test_a_mechanism_that_raises_ends_its_match_on_the_record(data):
    class Broken(FirstPrice):
        def rule(self, reports):
            raise KeyError("a secret")

    with pytest.raises(arena.ArenaError, match=r"^the rules of first_price failed$"):
        arena.play(Broken)
    with Store(DataFolder(data)) as store:
        (listing,) = store.page().listings
        report = arena.verify(export(store.lines(listing["match_id"]), "auditor"), mechanism=Broken)
    assert (report.status, report.aborted) == ("valid", "mechanism_error")


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        ("def act(turn): pass", "akt", "did you mean 'act'"),
        ("act = 3", "act", "is a function"),
        ("\nimport no_such_module", "act", "agent.py, line 2: No module named"),
        ("def act(:", "act", "SyntaxError"),
        ("raise SystemExit", "act", "failed to load"),
    ],
)
def test_a_fault_in_an_agents_file_is_named(source, name, cause, tmp_path):
    (tmp_path / "agent.py").write_text(source)
    with pytest.raises(arena.InputError, match=cause):
        arena.play("second_price", [f"{tmp_path / 'agent.py'}:{name}"])
