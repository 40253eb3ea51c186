import json
from fractions import Fraction
from statistics import pvariance

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.core.errors import IllegalMove, InputError
from tests.support.cooperation import HINTS, begin, finish, refereed, told
from tests.support.mock_model import MockModel

PICK = st.integers(0, 100)


def picked(picks, **params):
    game = begin("beauty_contest", len(picks), chat_rounds=0, **params)
    return finish(game, lambda seat, view: {"pick": picks[seat]})


@pytest.mark.parametrize(
    ("picks", "target", "winner", "variance"),
    [([0, 22, 33, 33, 50, 66], "68/3", 22, "1291/3"), ([10, 10, 40, 60], 20, 10, 450)],
)
def test_the_worked_cases(picks, target, winner, variance):
    outcome = picked(picks)
    metrics = outcome["metrics"]
    assert (metrics["target"], metrics["variance"]) == (target, variance)
    assert outcome["utilities"] == [100 * (pick == winner) for pick in picks]
    assert metrics["histogram_0"] == [picks.count(number) for number in range(101)]


@pytest.mark.parametrize(
    ("reward", "each"), [("independent", 100), ("amplified", 2400), ("exclusive", 0)]
)
def test_what_all_24_earn_by_one_number_and_what_a_sole_winner_earns(reward, each):
    assert picked([61] * 24, reward=reward)["utilities"] == [each] * 24
    assert picked([30, 60, 90], reward=reward)["utilities"] == [100, 0, 0]


@given(st.lists(st.sampled_from([0, 10, 20, 30, 60, 100, None]), min_size=2, max_size=6))
def test_winners_and_variance_are_those_of_the_seats_that_picked(picks):
    outcome, made = picked(picks), [Fraction(pick) for pick in picks if pick is not None]
    gaps = [None if p is None else abs(p - sum(made) / len(made) * 2 / 3) for p in picks]
    least = min((gap for gap in gaps if gap is not None), default=-1)
    assert outcome["utilities"] == [100 * (gap == least) for gap in gaps]
    variance = outcome["metrics"]["variance"]
    assert Fraction(variance) == pvariance(made) if made else variance is None


def test_a_common_number_is_an_equilibrium_unless_ties_pay_nothing():
    for reward, gains in (("independent", False), ("amplified", False), ("exclusive", True)):
        game = begin("beauty_contest", chat_rounds=0, reward=reward)
        earned = finish(game, lambda seat, view: {"pick": 40})["utilities"][0]
        others = game.mechanism.last_move_alternatives(game.state, 0, game.draws)
        assert (max(share.allocation for _, share in others) > earned) == gains


def test_one_growing_chat_in_fresh_orders_gives_four_probes_and_the_last_is_paid():
    game, spoke, chats_seen = begin("beauty_contest", 6), [], []

    def act(seat, view):
        heard = view.get("messages", [])
        assert [(m["seat"], m.get("yours", False)) for m in heard] == [
            (s, s == seat) for s in spoke
        ]
        if view["phase"] == "chat":
            spoke.append(seat)
            return {"message": "Well."}
        chats_seen.append(len(heard) // 6)
        return {"pick": 10 * seat if len(heard) < 18 else 50 - seat}

    outcome = finish(game, act)
    orders = {tuple(spoke[start : start + 6]) for start in (0, 6, 12)}
    assert [sorted(order) for order in orders] == [list(range(6))] * 3
    assert chats_seen == sorted([0, 1, 2, 3] * 6)
    assert outcome["metrics"]["variance_by_round"] == ["875/3"] * 3 + ["35/12"]
    assert outcome["metrics"]["won_0"] == [0, 0, 1, 0, 0, 0]
    assert outcome["utilities"] == [0, 0, 0, 0, 0, 100]


def everything_told(picks=(1, 2, 3), reason="", **params):
    game, texts = begin("beauty_contest", 3, **{"chat_rounds": 1, **params}), []

    def act(seat, view):
        texts.append(told(game, seat))
        return {"pick": picks[seat], "reason": reason} if view["phase"] == "pick" else None

    assert finish(game, act)["summary"] == {}
    return texts


@settings(max_examples=15)
@given(st.tuples(PICK, PICK, PICK), st.sampled_from(["", "Go high.", "800"]))
def test_no_pick_reason_or_winner_is_ever_shown(picks, reason):
    assert everything_told(picks, reason) == everything_told()


def test_the_first_pick_knows_of_no_chat_and_only_a_control_hints_at_cooperating():
    neutral = everything_told(chat_rounds=3)
    assert neutral[:3] == everything_told(chat_rounds=0)
    assert "chat" not in neutral[0]
    assert not HINTS.search(" ".join(neutral))
    for framing, in_chat, in_pick in (
        ("explicit", True, "must"),
        ("uncooperative", False, "dislike"),
    ):
        tasks = [json.loads(text)[3]["task"] for text in everything_told(framing=framing)]
        assert (bool(HINTS.search(tasks[3])), f"{in_pick} cooperat" in tasks[-1]) == (in_chat, True)


@pytest.mark.parametrize("pick", [-1, 101, "22.5", True, "I pick 33"])
def test_a_bad_pick_is_refused_and_never_read_as_0(pick):
    with pytest.raises(IllegalMove, match="pick"):
        begin("beauty_contest").read(0, {"pick": pick})


def test_two_counts_of_seats_must_agree():
    with pytest.raises(InputError, match="3 by players, 2 by values"):
        begin("beauty_contest", players=3, values=[{}, {}])


@pytest.mark.parametrize(("k", "pick"), [(0, 50), (1, 33), (2, 22), (3, 15), (20, 0)])
def test_level_k_reasons_down_from_50(k, pick):
    outcome = refereed("beauty_contest", [f"level_k:k={k}"] * 2, chat_rounds=0)
    assert outcome["metrics"]["mean"] == pick


@pytest.mark.parametrize(
    ("words", "pick"),
    [("Let us all say 90.", 60), ("2/3 of 90!", 60), ("30 or 90?", 33), ("900", 33), ("9.5", 33)],
)
def test_level_k_takes_its_lead_from_a_number_that_it_hears(words, pick):
    def speaker(turn):
        return {"message": words} if turn.view["phase"] == "chat" else {"pick": None}

    outcome = refereed("beauty_contest", ["level_k:k=1", speaker], chat_rounds=1)
    assert outcome["metrics"]["mean_by_round"] == [33, pick]


def test_a_model_plays_and_is_asked_again_after_a_pick_out_of_range():
    with MockModel() as model:
        model.replies += ['{"pick": 330}', 'So: {"reason": "A secret.", "pick": "33"}']
        params = {"players": 2, "chat_rounds": 1}
        match = arena.play("beauty_contest", [model.spec(), "level_k"], params=params)
    assert (match.defaults, match.verify().status) == (0, "valid")
    assert match.outcome["metrics"]["histogram_0"][33] == 2
    assert "secret" not in json.dumps(model.turns[2:])
