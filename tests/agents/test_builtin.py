from fractions import Fraction

import pytest

import arena
from arena.core.errors import InputError
from tests.support.forgery import events, parsed

SHARE = {"name": "Share", "min": 0, "max": 60}
OPPOSED = [{"scores": {"Share": [[0, a], [60, 60 - a]]}, "reservation": 10} for a in (0, 60)]


def actions_of(match, seat):
    moves = events(parsed(match.transcript), "move")
    return [line["opening"]["action"] for line in moves if line["event"]["seat"] == seat]


@pytest.mark.parametrize(("agent", "exponent"), [("boulware", 0.2), ("conceder", 2)])
def test_concession_follows_the_time_dependent_curve(agent, exponent):
    params = {"issues": [SHARE], "values": OPPOSED, "rounds": 11}
    match = arena.play("alternating_offers", [agent, lambda turn: {"type": "pass"}], params=params)
    asked = [action["deal"]["Share"] for action in actions_of(match, 0)]
    curve = [10 + 50 * (1 - (t / 10) ** (1 / exponent)) for t in range(11)]
    assert all(-0.001 < ask - ideal < 1 for ask, ideal in zip(asked, curve, strict=True))


@pytest.mark.parametrize("mechanism", ["alternating_offers", "pact"])
@pytest.mark.parametrize("agent", ["truthful", "boulware", "conceder"])
def test_a_sensible_agent_never_risks_a_loss(mechanism, agent):
    for seed in range(3):
        for seat, agents in enumerate(([agent, "random"], ["conceder", agent])):
            match = arena.play(mechanism, agents, seed=seed)
            assert match.defaults == 0
            assert match.verify().check("individual_rationality", seat).verdict == "holds"


def test_holding_out_beats_conceding():
    for seed in range(5):
        match = arena.play("alternating_offers", ["boulware", "conceder"], seed=seed)
        assert match.outcome["summary"]["deal"]
        assert Fraction(match.utilities[0]) > Fraction(match.utilities[1])


def test_two_conceders_trade_in_most_rounds_of_pact():
    trades = [arena.play("pact", seed=seed).outcome["summary"]["trades"] for seed in range(5)]
    assert sum(trades) > 50


def test_a_scenario_too_large_to_list_is_still_played():
    match = arena.play("alternating_offers", params={"issues": 12, "options": 200}, seed=1)
    assert match.outcome["summary"]["ended"] == "agreement"


def test_an_agent_that_can_gain_nothing_walks_away():
    values = [{**OPPOSED[0], "reservation": 61}, OPPOSED[1]]
    match = arena.play("alternating_offers", params={"issues": [SHARE], "values": values})
    assert actions_of(match, 0) == [{"type": "quit"}]


def test_the_shader_bids_the_equilibrium_or_its_factor():
    agents = ["shader", "shader:factor=0.29", "shader:factor=3"]
    match = arena.play("first_price", agents, params={"values": [90, 100, 50]})
    assert [actions_of(match, seat)[0]["bid"] for seat in range(3)] == [60, 29, 100]


def test_an_agent_for_another_game_is_refused_before_play():
    with pytest.raises(InputError, match="boulware cannot play second_price"):
        arena.play("second_price", ["boulware"])
