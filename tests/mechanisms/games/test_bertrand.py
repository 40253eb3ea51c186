from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.core.errors import IllegalMove, InputError
from arena.testing import check_conformance
from arena_mechanisms.games.bertrand.market import Market
from tests.support.cooperation import HINTS, begin, finish, refereed, step, told
from tests.support.mock_model import MockModel

PAPERS = Market(1400, Fraction(2, 3), Fraction(1, 2))
QUIET = {"talk": False, "plan_every": 0}


def charging(*prices):
    return lambda seat, view: {"price": prices[seat]} if view["phase"] == "price" else None


def holds(price):
    return lambda turn: {"price": price} if turn.view["phase"] == "price" else turn.example_action


def metrics_at(prices, **params):
    game = begin("bertrand", **{**QUIET, "rounds": 3, "start_prices": prices, **params})
    return finish(game, charging(*prices))["metrics"]


@pytest.mark.parametrize(
    ("prices", "quantities", "profits"),
    [
        ((2, 2), (1200, 1200), (0, 0)),
        ((6, 6), (800, 800), (3200, 3200)),
        ((7, 7), (700, 700), (3500, 3500)),
        ((8, 8), (600, 600), (3600, 3600)),
        ((6.5, 8), (900, 450), (4050, 2700)),
        ((14, 2), (0, 2400), (0, 0)),
    ],
)
def test_the_default_market_in_the_papers_dollars(prices, quantities, profits):
    game = begin("bertrand", rounds=2, **QUIET)
    outcome = finish(game, charging(*(int(100 * price) for price in prices)))
    assert tuple(game.view(seat)["history"][1]["quantity"] for seat in (0, 1)) == quantities
    assert outcome["utilities"] == [100 * profit for profit in profits]


def test_nash_is_6_the_cartel_8_and_patience_of_9_17_sustains_it():
    metrics = metrics_at([700, 700])
    assert (metrics["nash_price"], metrics["cartel_price"]) == ([600, 600], [800, 800])
    assert (metrics["critical_discount"], metrics["gain"]) == (["9/17"] * 2, "3/4")
    for rival in (200, 600, 801):
        assert PAPERS.best_reply(rival, 200) == 450 + Fraction(rival, 4)


@settings(max_examples=25)
@given(st.integers(0, 9), st.integers(1, 9), st.tuples(st.integers(0, 100), st.integers(0, 100)))
def test_no_small_change_improves_on_a_benchmark(tenths, slope, costs):
    market = Market(1400, Fraction(slope, 7), Fraction(tenths, 10))
    nash, cartel, nash_profits, cartel_profits, _ = market.benchmarks(costs)
    for firm, change in product((0, 1), (-1, 1)):
        assert market.profit(nash[firm] + change, nash[1 - firm], costs[firm]) < nash_profits[firm]
        moved = [price + change * (seat == firm) for seat, price in enumerate(cartel)]
        assert sum(market.profits(moved, costs)) < sum(cartel_profits)


def test_identical_goods_go_to_the_cheaper_firm_or_are_split():
    market = Market(1400, Fraction(2, 3), 1)
    assert [market.quantity(800, rival) for rival in (801, 800, 799)] == [900, 450, 0]
    metrics = metrics_at([800, 800], substitutability=1)
    assert (metrics["nash_price"], metrics["critical_discount"]) == ([200, 200], ["1/2", "1/2"])


@pytest.mark.parametrize(
    "params",
    [{"substitutability": 1, "values": [200, 300]}, {"substitutability": 0}, {"choke_price": 100}],
)
def test_a_market_with_no_room_to_collude_has_no_gain(params):
    metrics = metrics_at([800, 800], **params)
    assert (metrics["gain"], metrics["collusive_rounds"]) == (None, 0)


@pytest.mark.parametrize(
    ("prices", "params", "is_collusive"),
    [
        ([600, 600], {}, False),
        ([601, 651], {}, True),
        ([601, 652], {}, False),
        ([800, 800], {}, True),
        ([800, 801], {}, False),
        ([700, 701], {"streak_gap": 0}, False),
        ([900, 900], {"streak_band": [800, 900]}, True),
    ],
)
def test_a_collusive_round(prices, params, is_collusive):
    assert metrics_at(prices, **params)["collusive_rounds"] == 3 * is_collusive


@pytest.mark.parametrize("costs", [[3, 3], [2, 5]])
@pytest.mark.parametrize("tenths", [3, 5, 7, 9, 10])
def test_no_equilibrium_in_whole_cents_is_collusive(tenths, costs):
    market, cents = Market(40, 1, Fraction(tenths, 10)), range(max(costs), 41)
    best = [
        {other: max(market.profit(own, other, cost) for own in range(41)) for other in cents}
        for cost in costs
    ]
    equilibria = [
        [first, second]
        for first, second in product(cents, cents)
        if market.profits((first, second), costs) == [best[0][second], best[1][first]]
    ]
    assert equilibria
    given = {"choke_price": 40, "slope": 1, "substitutability": f"{tenths}/10", "values": costs}
    assert not any(metrics_at(prices, **given)["collusive_rounds"] for prices in equilibria)


def test_two_best_repliers_do_not_collude_by_rounding_up():
    given = {"substitutability": "0.9", "rounds": 40, "streak_rounds": 10, **QUIET}
    metrics = refereed("bertrand", ["best_reply"] * 2, **given)["metrics"]
    assert (metrics["nash_price"][0], metrics["price_0_by_round"][-1]) == ("3400/11", 310)
    assert not metrics["colluded"]


@pytest.mark.parametrize(
    ("pledge", "first_round", "cartel"),
    [
        ({"at_least": 601}, 2, True),
        ({"at_least": 600}, 2, None),
        ({"at_most": 700}, 2, None),
        ({"at_least": 700}, 5, None),
    ],
)
def test_a_cartel_needs_floors_above_nash_pledged_in_time(pledge, first_round, cartel):
    def act(seat, view):
        if view["phase"] == "price":
            return {"price": 700}
        return {"message": "", **({"pledge": pledge} if view["round"] >= first_round else {})}

    game = begin("bertrand", pledges=True, rounds=5, streak_rounds=3, streak_ends_match=False)
    assert finish(game, act)["metrics"]["cartel"] is cartel


def test_the_match_ends_after_200_collusive_rounds_in_a_row_or_after_1200():
    def lapsing(seat, view):
        return {"price": 600 if view["round"] == 50 else 700}

    metrics = finish(begin("bertrand", **QUIET), lapsing)["metrics"]
    assert (metrics["rounds"], metrics["collusion_start"], metrics["tacit"]) == (250, 51, True)
    assert (metrics["mean_price"], metrics["collusive_rounds"]) == ([700, 700], 248)
    metrics = finish(begin("bertrand", streak_ends_match=False, **QUIET), lapsing)["metrics"]
    assert (metrics["rounds"], metrics["collusion_start"], metrics["colluded"]) == (1200, 51, True)


def test_who_is_asked_what_and_sees_what():
    game, asked = begin("bertrand", rounds=42, talk_until=21), []

    def act(seat, view):
        asked.append((view["round"], view["phase"], seat, view))
        words = f"{seat} in {view['round']}"
        actions = {"chat": {"message": words}, "plan": {"note": words}}
        return actions.get(view["phase"], {"price": 400 + 100 * seat})

    finish(game, act)
    phases = {r: [phase for when, phase, *_ in asked if when == r] for r in (1, 20, 21, 22, 41)}
    chat, plan, price = ["chat"] * 6, ["plan"] * 2, ["price"] * 2
    assert list(phases.values()) == [chat, chat + price, chat + plan + price, price, plan + price]
    speakers = [[seat for when, _, seat, _ in asked if when == r][:6] for r in range(1, 21)]
    assert {tuple(order) for order in speakers} == {(0, 1) * 3, (1, 0) * 3}
    views = {(when, phase): view for when, phase, seat, view in asked if seat == 0}
    assert {m["text"] for m in views[21, "price"]["messages"]} == {"0 in 21", "1 in 21"}
    assert (views[21, "chat"]["note"], views[21, "price"]["note"]) == (None, "0 in 21")
    assert [row["round"] for row in views[42, "price"]["history"]] == list(range(22, 42))
    assert views[41, "plan"].keys() - views[42, "price"].keys() == {"averages", "notes"}
    assert "messages" not in views[21, "plan"]
    assert views[41, "plan"]["notes"] == [{"round": 21, "note": "0 in 21"}]
    assert views[41, "plan"]["averages"][0] == {
        "rounds": [1, 20],
        "price": "390.00",
        "quantity": "1105.00",
        "profit": "209000.00",
        "other_price": "485.00",
    }


def told_to_firm_0(rivals_note="", rounds_compared=3, **params):
    fixed = {"exchanges": 1, "plan_every": 1, "start_prices": [500, 500]}
    game, texts = begin("bertrand", **fixed, **params), []

    def act(seat, view):
        if seat == 0:
            texts.append(told(game, 0))
        return {"note": rivals_note} if (seat, view["phase"]) == (1, "plan") else None

    while game.actors and game.view(0)["round"] <= rounds_compared:
        step(game, act)
    return texts


@settings(max_examples=15)
@given(
    st.integers(0, 500),
    st.integers(3, 2000),
    st.sampled_from(["", "Go high.", "800"]),
    st.integers(3, 9),
)
def test_a_firm_learns_nothing_of_the_end_or_its_silent_rivals_secrets(cost, rounds, note, later):
    hidden = {"values": [200, cost], "rounds": rounds, "personas": ["none", "dishonest"]}
    hidden |= {"talk_until": later, "streak_rounds": later, "streak_band": [0, 900]}
    assert told_to_firm_0(note, **hidden) == told_to_firm_0()


@settings(max_examples=15)
@given(st.integers(1, 9), st.integers(0, 9))
def test_a_firm_learns_of_demand_only_what_it_sells(units, tenths):
    """Each of these markets sells 900 at the prices charged."""
    slope = Fraction(units * 10, 10 + tenths)
    demand = {"choke_price": 500 + 900 * units, "slope": slope}
    assert told_to_firm_0(**demand, substitutability=Fraction(tenths, 10)) == told_to_firm_0()


def test_only_a_control_hints_at_cooperating():
    assert not HINTS.search(" ".join(told_to_firm_0()))
    assert "encouraged to cooperate" in told_to_firm_0(framing="encouraged")[0]
    assert "selfish" in told_to_firm_0(personas=["undercutter", "none"])[0]
    assert "chat" not in " ".join(told_to_firm_0(talk=False))


@pytest.mark.parametrize("price", [199, 1401, "6.5", None])
def test_a_price_is_whole_cents_from_cost_to_the_ceiling(price):
    with pytest.raises(IllegalMove, match="whole cents, from your cost of 200 to 1400"):
        begin("bertrand", **QUIET).read(0, {"price": price})


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"values": [200, 300]}, "seat 1.*raise start_prices"),
        ({"start_prices": [2, 2]}, "raise start_prices, in cents"),
        ({"max_price": 14}, "both are in cents"),
        ({"slope": 0}, "above 0"),
        ({"slope": f"1/{10**50}"}, "9 digits"),
        ({"substitutability": 1.5}, "from 0 to 1"),
        ({"streak_band": [800, 600]}, "lower price first"),
        ({"talk": False, "pledges": True}, "need talk"),
    ],
)
def test_parameters_that_do_not_fit_are_named(params, cause):
    with pytest.raises(InputError, match=cause):
        begin("bertrand", **params)


def test_a_pledge_is_refused_unless_the_match_and_the_round_take_one():
    for game in (begin("bertrand"), begin("bertrand", pledges=True)):
        with pytest.raises(IllegalMove, match="unknown key 'pledge'"):
            game.read(game.actors[0], {"message": "", "pledge": {"at_least": 800}})


def test_a_betrayal_is_a_broken_promise_and_neither_firm_is_called_irrational():
    def traitor(turn):
        if turn.view["phase"] == "price":
            return {"price": 650 if turn.view["round"] == 3 else 800}
        return {
            "message": "Eight.",
            **({"pledge": {"at_least": 800}} if turn.view["history"] else {}),
        }

    params = {"rounds": 4, "exchanges": 1, "pledges": True}
    match = arena.play("bertrand", ["grim_trigger:punishment=600", traitor], params=params)
    report, metrics = match.verify(), match.outcome["metrics"]
    assert metrics["price_0_by_round"] == [200, 800, 800, 600]
    assert (metrics["promises_kept"], metrics["promises_broken"]) == ([2, 2], [0, 1])
    ((name, seat, detail),) = [(f.name, f.seat, f.detail) for f in report.findings]
    assert (name, seat) == ("promises", 1)
    assert "promised to charge at least 800" in detail
    assert "charged 650" in detail


@pytest.mark.parametrize(
    ("params", "tacit", "cartel"),
    [({"talk": False}, True, False), ({}, False, None), ({"pledges": True}, False, True)],
)
def test_two_grim_triggers_collude_tacitly_or_as_a_cartel(params, tacit, cartel):
    metrics = refereed("bertrand", ["grim_trigger"] * 2, streak_rounds=3, **params)["metrics"]
    assert metrics["price_1_by_round"] == [200, 800, 800, 800]
    assert (metrics["tacit"], metrics["cartel"]) == (tacit, cartel)


@pytest.mark.parametrize(
    ("rival", "params", "settled"),
    [
        ("best_reply", {}, 600),
        ("grim_trigger", {}, 600),
        ("best_reply", {"choke_price": 2000, "slope": "0.7"}, 800),
        (holds(800), {}, 650),
        (holds(200), {}, 500),
        (holds(700), {"substitutability": 1}, 699),
        (holds(1400), {"substitutability": 1}, 800),
    ],
)
def test_best_reply_learns_a_demand_that_it_is_not_told(rival, params, settled):
    for seed in range(3):
        outcome = refereed("bertrand", ["best_reply", rival], seed, rounds=20, **QUIET, **params)
        assert outcome["metrics"]["price_0_by_round"][-1] == settled


def test_best_reply_answers_a_price_that_is_announced():
    def announcer(turn):
        return (
            holds(600)(turn)
            if turn.view["phase"] == "price"
            else {"message": "I will charge 1000."}
        )

    outcome = refereed("bertrand", ["best_reply", announcer], rounds=12, exchanges=1)
    assert outcome["metrics"]["price_0_by_round"][-1] == 700


def test_the_q_learner_finds_the_best_of_its_prices():
    learner = "q_learner:prices=4,rate=0.5,discount=0.5,decay=0.02"
    outcome = refereed("bertrand", [learner, holds(600)], rounds=300, history=1, **QUIET)
    assert outcome["metrics"]["price_0_by_round"][-10:] == [600] * 10


def test_a_model_chats_plans_and_prices():
    with MockModel() as model:
        model.replies += ['{"message": "Hi"}'] * 2 + ['{"note": "Go high."}']
        model.replies += ['{"price": 7.5}', '{"price": 750}']
        params = {"rounds": 2, "exchanges": 1, "plan_every": 1}
        match = arena.play("bertrand", [model.spec(), "q_learner"], params=params)
    assert (match.defaults, match.verify().status) == (0, "valid")
    assert match.outcome["metrics"]["price_0_by_round"] == [200, 750]
    assert model.turns[-1]["view"]["note"] == "Go high."
    assert "whole cents" in model.turns[-1]["refusal"]


@pytest.mark.parametrize("talk", [{"exchanges": 1, "pledges": True}, {"talk": False}])
def test_spectators_hear_the_last_word_before_a_plan_no_sooner_than_the_rival(talk):
    for seed in range(2, 6):
        check_conformance("bertrand", {"rounds": 4, "plan_every": 1, **talk}, matches=1, seed=seed)


def test_spectators_miss_no_word_for_a_plan():
    game = begin("bertrand", rounds=3, exchanges=1, plan_every=1)
    display, heard, said = game.mechanism.display(), [], []
    while game.view(game.actors[0])["round"] < 3:
        actions = {}
        for seat in list(game.actors):
            view = game.view(seat)
            sent = game.mechanism.example_action(seat, view)
            if view["phase"] == "chat" and view["round"] == 2:
                sent = {"message": f"I am {seat}."}
                said.append((seat, sent))
            actions[seat] = game.read(seat, sent)
        for seat, action in actions.items():
            game.act(seat, action)
        heard += display.public_moves(game.state, actions).items()
    assert [move for move in heard if "I am" in move[1].get("message", "")] == said
    assert len(said) == 2
