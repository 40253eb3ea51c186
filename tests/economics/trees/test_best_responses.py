"""Exact best responses, against reference figures, theory and brute force."""

import json
import random
import time
from fractions import Fraction
from itertools import product

import pytest

import arena
from arena.core.errors import ArenaError, InputError
from tests.support.random_trees import RandomGame
from tests.support.reference import reference, reference_path

KUHN = "extensive_game"


def test_kuhn_poker_against_uniform_play():
    found = arena.exploit(KUHN)
    assert found.exact
    assert found.values == [Fraction(1, 8), Fraction(-1, 8)]
    assert found.best_response_values == [Fraction(1, 2), Fraction(5, 12)]
    assert sum(each.loss for each in found.losses) == found.nash_conv == Fraction(11, 12)
    # Bob has the king in 1/3 of the deals, faces a bet in half, and gives up 3 half of the time.
    worst = found.losses[0]
    assert worst.view["name"] == "You hold the king, and Alice bet"
    assert (worst.reach, worst.loss) == (Fraction(1, 6), Fraction(1, 4))


def test_every_reference_game():
    for name, expected in reference("games/expected.json").items():
        path = reference_path(f"games/{name}")
        if not expected["perfect_recall"]:
            assert arena.play(KUHN, scenario=path).verify().status == "valid"
            for search in arena.exploit, arena.solve:
                with pytest.raises(ArenaError, match="perfect recall"):
                    search(KUHN, scenario=path)
            continue
        found = arena.exploit(KUHN, scenario=path)
        assert list(map(str, found.values)) == expected["uniform_values"], name
        assert list(map(str, found.best_response_values)) == expected["best_response_values"], name
        assert (found.exact, str(found.nash_conv)) == (True, expected["nash_conv"]), name


@pytest.mark.parametrize("seats", [1, 2, 3])
def test_random_games_agree_with_trying_every_pure_strategy(seats):
    for seed in range(12):
        game = RandomGame(seed, seats)
        agent, mixes = game.agent, game.agents_mixes()
        found = arena.exploit(KUHN, [agent] * seats, params={"game": game.text()})
        assert found.exact
        assert found.values == [game.value(seat, mixes) for seat in range(seats)]
        assert found.best_response_values == [game.best_value(s, mixes) for s in range(seats)]


def test_a_saved_best_response_earns_what_was_promised(tmp_path):
    policy = f"policy:{tmp_path / 'best.json'}"
    arena.exploit(KUHN).save(tmp_path / "best.json")
    assert arena.exploit(KUHN, [policy, "random"]).values[0] == Fraction(1, 2)
    assert arena.exploit(KUHN, ["random", policy]).values[1] == Fraction(5, 12)
    for disclosure in "public", "private":
        match = arena.play(KUHN, ["random", policy], seed=1, disclosure=disclosure)
        assert (match.defaults, match.verify().status) == (0, "valid")
    with pytest.raises(InputError, match="another value of the parameter 'game'"):
        arena.play(KUHN, [policy], params={"game": RandomGame(0).text()})


@pytest.mark.parametrize("named", ["llm:local:x", "agent.py:f", "always:action=/../a.py:f"])
def test_a_policy_file_cannot_name_code_or_a_model(tmp_path, named):
    path = tmp_path / "best.json"
    document = {**arena.exploit(KUHN).policy, "otherwise": [named] * 2}
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="name that agent too"):
        arena.play(KUHN, [f"policy:{path}"])


def test_dutch_and_first_price_have_the_same_best_responses():
    agents = ["shader", "shader:factor=0.8", "truthful"]
    dutch, sealed = (
        arena.exploit(name, agents, params={"max_bid": 4}) for name in ("dutch", "first_price")
    )
    assert (dutch.values, dutch.best_response_values) == (
        sealed.values,
        sealed.best_response_values,
    )

    def earns(value, bid):
        rivals = product(range(5), repeat=2)
        return sum(value - bid for b, c in rivals if bid >= max(b * 4 // 5, c))

    best = sum(max(earns(value, bid) for bid in range(5)) for value in range(5))
    assert dutch.best_response_values[0] == Fraction(best, 125)


def test_truthful_bidders_are_in_equilibrium_in_english_only_at_a_step_of_one_tick():
    assert arena.exploit("english", seats=2, params={"max_bid": 6}).nash_conv == 0
    assert arena.exploit("english", seats=2, params={"max_bid": 6, "step": 3}).nash_conv > 0


def moody(turn):
    """Tosses one coin for the whole match, and then always or never takes the second action."""
    if "mood" not in turn.memory:
        turn.memory["mood"] = turn.chance().integer(0, 1)
    return {"action": turn.view["actions"][turn.memory["mood"]]}


def test_what_an_agent_remembers_of_its_draws_is_followed():
    # Alice checks and then folds, or bets. Bob's best is to bet after a check, for +1. After a
    # bet he folds the jack (-1), calls with the queen (0), and calls with the king (+2).
    found = arena.exploit(KUHN, [moody, "random"])
    assert found.exact
    assert found.best_response_values[1] == Fraction(1, 2) + Fraction(1, 2) * Fraction(1, 3)


def test_a_best_response_remembers_what_its_view_has_dropped():
    def shows_its_plan_once(turn):
        if turn.view["round"] == 1:
            turn.memory["plan"] = turn.chance().integer(0, 1)
        return {"action": turn.example_action["action"]} if turn.view["round"] == 2 else plan(turn)

    def plan(turn):
        return {"action": turn.action_schema["properties"]["action"]["enum"][turn.memory["plan"]]}

    payoffs = [[[1, 1], [0, 0]], [[0, 0], [1, 1]]]
    params = {"payoffs": payoffs, "rounds": 3, "history": 1}
    found = arena.exploit("matrix_game", ["random", shows_its_plan_once], params=params)
    assert (found.exact, found.best_response_values[0]) == (True, Fraction(5, 2))


def test_replies_are_repaired_retried_and_defaulted_as_in_a_match():
    def sloppy(turn):
        if turn.view["price"] == 2:
            raise ValueError("stuck")
        return 'I say {"STAY": "true"}' if turn.attempt else {"stay": "maybe"}

    params = {"values": [5, 4], "max_bid": 6}
    found = arena.exploit("english", [sloppy, "truthful"], params=params)
    played = arena.play("english", [sloppy, "truthful"], params=params)
    assert found.values == played.outcome["utilities"] == [0, 3]
    assert any("default move" in note and "stuck" in note for note in found.notes)


def test_talk_is_held_to_the_stated_messages():
    def yields_to_a_please(turn):
        is_asked = any(each["text"] == "please" for each in turn.view["messages"])
        return {"type": "accept", "offer": 1} if is_asked else {"type": "quit"}

    values = [{"scores": {"x": {"a": 7, "b": 0}}}] * 2
    params = {"issues": [{"name": "x", "options": ["a", "b"]}], "values": values, "rounds": 1}
    agents = ["conceder", yields_to_a_please]
    silent = arena.exploit("alternating_offers", agents, params=params)
    polite = arena.exploit("alternating_offers", agents, params=params, messages=["please"])
    assert "tried only silence." in silent.notes[0]
    assert polite.best_response_values[0] == 7


def rarely_bluffs(turn):
    return {"action": turn.view["actions"][random.random() < 0.001]}


def seeds_itself(turn):
    try:
        return {"action": turn.view["actions"][turn.chance().block()[0] % 2]}
    except Exception:
        return turn.example_action


class Counts:
    calls = 0

    def __call__(self, turn):
        Counts.calls += 1
        return {"action": turn.view["actions"][Counts.calls % 2]}


class RemembersOnItself:
    def __call__(self, turn):
        if turn.turn == 1:
            self.mood = turn.chance().integer(0, 1)
            return {"action": "check"}
        return {"action": turn.view["actions"][self.mood]}


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (rarely_bluffs, "random"),
        (seeds_itself, "raw bytes"),
        (Counts, "two answers"),
        (RemembersOnItself(), "outside turn.memory"),
    ],
)
def test_an_agent_that_cannot_be_scripted_is_never_called_exact(agent, cause):
    found = arena.exploit(KUHN, [agent], move_budget=400)
    assert not found.exact
    assert cause in found.notes[0]


def test_an_agent_that_hangs_ends_the_search():
    def hangs(turn):
        for _ in range(500):
            time.sleep(0.01)

    with pytest.raises(ArenaError, match=r"hangs gave no answer in 0\.1 s"):
        arena.exploit(KUHN, [hangs], timeout_s=0.1)
