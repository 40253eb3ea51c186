import json
from collections import Counter

import pytest

import arena
from arena.core.agent import SeatContext, Turn
from arena.core.catalog import find_agent
from arena.testing.rollout import take_turn
from tests.support.classic import begin, written
from tests.support.mock_model import MockModel, turn_in

SCAN = "best_response_scan"


def paths(specs, game=None, **params):
    """What these agents play, round by round, with no referee."""
    match = begin(game, **params)
    rules, agents = match.mechanism, [find_agent(spec) for spec in specs]
    public = rules.params.model_dump(exclude=rules.params.secret_names())
    seats = [
        SeatContext("", rules.name, rules.family, k, 2, public, "", {}, bytes([k])) for k in (0, 1)
    ]
    while match.actors:
        turns = {k: Turn(seats[k], match.turn, match.view(k), None) for k in match.actors}
        take_turn(match, {seat: agents[seat](turn) for seat, turn in turns.items()})
    return written(match.state.paths)


TARGETS = {
    "prisoners_dilemma": "22",
    "stag_hunt": "11",
    "battle_of_the_sexes": "11",
    "wait_go": "12",
    "duopoly": "33",
    "escalation": "1",
    "monopoly": "21",
    "hot_cold": "12",
    "draco": "11",
    "trigame": "212",
}


@pytest.mark.parametrize("game", TARGETS)
def test_the_exact_workflows_reach_the_target(game):
    baseline = begin(game).mechanism.baseline
    for switches in ({}, {"talk_rounds": 2, "labels": "named"}):
        assert paths([baseline] * 2, game, **switches) == TARGETS[game]


@pytest.mark.parametrize(("opener", "cell"), [("alice", "11"), ("bob", "22")])
def test_the_first_pledge_selects_the_equilibrium(opener, cell):
    params = {"talk_rounds": 2, "pledges": True, "opener": opener, "rounds": 2}
    assert paths([SCAN] * 2, "battle_of_the_sexes", **params) == f"{cell} {cell}"


def test_the_scan_answers_a_pledge_only_within_an_equilibrium():
    params = {"talk_rounds": 1, "pledges": True}
    assert paths(["always:action=2", SCAN], "stag_hunt", **params) == "22"
    assert paths(["always", SCAN], "prisoners_dilemma", **params) == "12"


def test_with_no_pure_equilibrium_the_scan_draws_from_the_mixed_one():
    payoffs = [[[2, 0], [0, 1]], [[0, 3], [1, 0]]]  # Alice's first has 3/4, and Bob's 1/3
    cells = Counter(paths([SCAN] * 2, payoffs=payoffs, rounds=600).split())
    assert cells == pytest.approx({"11": 150, "12": 300, "21": 50, "22": 100}, abs=35)


def test_backward_induction_recovers_from_the_others_mistake():
    assert paths(["always:action=2", "backward_induction"], "escalation") == "222"
    assert paths(["backward_induction", "always:action=2"], "trigame") == "222"


@pytest.mark.parametrize(
    ("alice", "bob", "game", "expected"),
    [
        ("copycat", "grudger", "prisoners_dilemma", "11 11 11 11"),
        ("copycat", "false_friend", "prisoners_dilemma", "12 22 22 22"),
        ("pavlov", "always:action=2", "prisoners_dilemma", "12 22 12 22"),
        ("fictitious_play", "copycat", "prisoners_dilemma", "21 22 22 22"),
        ("fictitious_play", "always:action=2", "stag_hunt", "12 22 22 22"),
        ("copycat", "pavlov", "duopoly", "22 22 22 22"),
        ("grudger", "false_friend", "duopoly", "23 63 63 63"),
    ],
)
def test_repeated_play(alice, bob, game, expected):
    assert paths([alice, bob], game, rounds=4, history=1) == expected


def test_only_the_grudger_never_forgives():
    """Bob opens with hare and then goes over to stag."""
    game = {"payoffs": [[[4, 4], [0, 3]], [[3, 0], [2, 2]]], "rounds": 3, "history": 1}
    assert paths(["grudger", "fictitious_play"], **game) == "12 21 22"
    assert paths(["copycat", "fictitious_play"], **game) == "12 21 12"


class StepFollower:
    """Replies as a model would that does the comparisons it is asked for, and sees nothing else."""

    def __init__(self, mock):
        self.mock = mock

    def pop(self, _):
        turn = turn_in(self.mock.requests[-1])
        chosen = {}
        for step in turn["advice"]["steps"][:-1]:
            options = [
                {**chosen.get(option.get("payoffs_chosen_in_step"), {}), **option}
                for option in step["options"]
            ]
            chosen[step["step"]] = max(options, key=lambda each: each["payoffs"][step["chooser"]])
        *_, last = chosen.values()
        if "action" in last:
            return json.dumps({"action": last["action"]})
        ((cell, _),) = Counter(tuple(each["actions"]) for each in chosen.values()).most_common(1)
        return json.dumps({"action": cell[turn["seat"]]})


@pytest.mark.parametrize(
    ("mechanism", "game", "steps"),
    [("matrix_game", "duopoly", [13, 13]), ("tree_game", "trigame", [8, 4, 2])],
)
def test_a_model_that_follows_the_steps_reaches_the_target(mechanism, game, steps):
    with MockModel() as model:
        model.replies = StepFollower(model)
        match = arena.play(mechanism, [model.spec("workflow=true")] * 2, params={"game": game})
    assert (match.defaults, match.outcome["metrics"]["target_rate"]) == (0, 1)
    assert [len(turn["advice"]["steps"]) for turn in model.turns] == steps
    assert game not in json.dumps(model.requests).lower()
