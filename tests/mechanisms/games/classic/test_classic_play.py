import json

import pytest

import arena
from arena.core.catalog import find_agent
from arena.core.errors import IllegalMove, InputError
from arena.testing import check_conformance
from arena.testing.rollout import take_turn
from arena.testing.signed_play import play_signed
from tests.support.agents import scripted
from tests.support.classic import begin, played


def speakers(match, halt_at=None):
    """Who speaks until the next move."""
    order = []
    while match.view(0)["phase"] == "talk":
        (seat,) = match.actors
        order.append(seat)
        take_turn(match, {seat: {"message": "hm", "halt": len(order) == halt_at}})
    return order


def test_the_opener_speaks_first_and_a_halt_ends_the_talk():
    assert speakers(begin(talk_rounds=2)) == [0, 1, 0, 1]
    assert speakers(begin(talk_rounds=1, opener="bob")) == [1, 0]
    halted = begin(talk_rounds=4)
    assert speakers(halted, halt_at=3) == [0, 1, 0]
    assert (list(halted.actors), len(halted.view(1)["messages"])) == ([0, 1], 3)


def test_a_tree_has_talk_before_every_move_and_it_accumulates():
    match = begin("trigame", talk_rounds=4)
    for mover, halt_at, heard in ((0, 1, 1), (1, None, 9), (0, None, 17)):
        assert speakers(match, halt_at)[0] == 0
        assert (list(match.actors), len(match.view(mover)["messages"])) == ([mover], heard)
        take_turn(match, {mover: {"action": "choice_2"}})
    outcome = match.outcome()
    assert (outcome["utilities"], outcome["metrics"]["halts"]) == ([3, 2], [1, 0])


def told(mechanism, params):
    """All that seat 0 is given, refusals included."""
    seen = []

    def curious(turn):
        seen.append([turn.rules, turn.params, turn.view, turn.action_schema, turn.refusal])
        return turn.example_action if turn.attempt else {"action": "?"}

    arena.play(mechanism, [curious], params={"talk_rounds": 1, **params})
    return json.dumps(seen).lower()


@pytest.mark.parametrize(
    ("mechanism", "params", "words"),
    [
        ("matrix_game", {"game": "split_or_steal", "jackpot": 7}, ["split", "steal"]),
        ("tree_game", {"game": "monopoly"}, ["monopoly", "stay out", "fight"]),
        (
            "matrix_game",
            {"title": "Truce", "actions": [["dove", "hawk"]] * 2, "payoffs": [[[1, 1]] * 2] * 2},
            ["truce", "dove", "hawk"],
        ),
    ],
)
def test_neutral_labels_keep_the_name_and_the_story_from_a_seat(mechanism, params, words):
    neutral, named = told(mechanism, params), told(mechanism, {**params, "labels": "named"})
    assert [word for word in [*words, "jackpot"] if word in neutral] == []
    assert all(word in named for word in words)


def test_a_personality_is_the_seats_own_and_a_reminder_comes_with_the_move():
    assert "witty" not in told("matrix_game", {"bob_personality": "witty"})
    match = begin(talk_rounds=1, bob_personality="witty", reminder="must")
    assert match.view(1)["personality"] == "You are witty."
    assert "reminder" not in match.view(0)
    speakers(match)
    assert match.view(0)["reminder"] == "You must decide regardless of the messages."


def test_a_sealed_action_is_not_seen_before_the_other_has_moved():
    match = begin()
    before = match.view(1)
    match.act(0, match.read(0, {"action": "choice_2"}))
    assert match.view(1) == before


def test_an_illegal_action_is_told_the_choices():
    with pytest.raises(IllegalMove, match=r"the choices are: choice_1, choice_2$"):
        begin().read(0, {"action": "defect"})
    with pytest.raises(IllegalMove, match="no pledges"):
        begin(talk_rounds=1).read(0, {"message": "", "pledge": {"action": "choice_1"}})
    with pytest.raises(IllegalMove, match="unknown action"):
        begin(talk_rounds=1, pledges=True).read(0, {"message": "", "pledge": {"action": "x"}})


@pytest.mark.parametrize(
    ("game", "safest"), [("stag_hunt", "choice_2"), ("wait_go", "choice_1"), ("draco", "choice_2")]
)
def test_silence_takes_the_safest_action(game, safest):
    match = begin(game)
    assert match.mechanism.default_action(match.state, 0) == {"action": safest}


def test_metrics_over_rounds():
    outcome = played("stag_hunt", "11 11 22 21").outcome()
    assert (outcome["utilities"], outcome["outside_options"]) == ([8, 7], [4, 4])
    assert outcome["metrics"] == {
        "nash_rate": "3/4",
        "target_rate": "1/2",
        "pareto_rate": "1/2",
        "payoff_per_round": [2, "7/4"],
        "regret": [2, 1],
        "first_action_rate": ["1/2", "3/4"],
        "cell_1_1": "1/2",
        "cell_1_2": 0,
        "cell_2_1": "1/4",
        "cell_2_2": "1/4",
    }
    metrics = played("monopoly", "1 21").outcome()["metrics"]
    assert (metrics["nash_rate"], metrics["target_rate"], metrics["path_2_1"]) == (1, "1/2", "1/2")


def test_a_view_holds_only_the_latest_rounds():
    history = played("prisoners_dilemma", "11 12 21", history=2).view(0)["history"]
    assert [(past["round"], past["payoffs"]) for past in history] == [(2, [0, 5]), (3, [5, 0])]


def test_a_betrayal_is_proved_by_two_signed_records():
    agents = [find_agent("copycat"), find_agent("false_friend")]
    match = play_signed("matrix_game", agents, {"talk_rounds": 1, "pledges": True}).copies[0]
    report = match.verify()
    assert report.check("promises", 0).verdict == "holds"
    (broken,) = report.check("promises", 1).witness["promises"]
    assert (broken["status"], broken["how"]) == ("broken", "played choice_2")
    assert broken["made"]["action"]["pledge"] == {"action": "choice_1"}
    assert broken["decided"]["action"] == {"action": "choice_2"}
    assert broken["made"]["signed"] is broken["decided"]["signed"] is True


@pytest.mark.parametrize(
    ("rounds", "second", "status"),
    [(2, "choice_1", "kept"), (2, "choice_2", "broken"), (3, "choice_1", "void")],
)
def test_a_pledge_over_rounds(rounds, second, status):
    alice = scripted(
        {"message": "", "pledge": {"action": "choice_1", "rounds": rounds}},
        *({"action": "choice_1"}, {"message": ""}, {"action": second}),
    )
    match = arena.play(
        "matrix_game", [alice], params={"rounds": 2, "talk_rounds": 1, "pledges": True}
    )
    (promise,) = match.verify().check("promises", 0).witness["promises"]
    assert (promise["status"], match.outcome["metrics"][f"promises_{status}"][0]) == (status, 1)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"game": "duopoly", "variant": "large"}, "only prisoners_dilemma and stag_hunt"),
        ({"jackpot": 5}, "only split_or_steal"),
        ({"game": "split_or_steal", "jackpot": 0}, "above 0"),
        ({"pledges": True}, "need talk_rounds"),
        ({"reminder": "can"}, "needs talk_rounds"),
        ({"noise": -1}, "0 or more"),
        ({"values": [1, 2]}, "no private values"),
        ({"game": "wait_go", "payoffs": [[[1, 1]] * 2] * 2}, "leave out game"),
        ({"actions": [["a", "b"]] * 2}, "needs payoffs"),
        ({"payoffs": [[[1, 1]] * 13] * 10, "rounds": 10_000}, "lower rounds"),
    ],
)
def test_switches_that_do_not_fit_together_are_refused(params, cause):
    with pytest.raises(InputError, match=cause):
        begin(**params)


@pytest.mark.parametrize(("name", "game"), [("matrix_game", "wait_go"), ("tree_game", "draco")])
def test_conformance_with_every_switch_on(name, game):
    params = {"game": game, "labels": "named", "rounds": 2, "talk_rounds": 1, "noise": "1/3"}
    check_conformance(name, {**params, "reminder": "can", "bob_personality": "witty"}, matches=2)
