from fractions import Fraction
from itertools import product
from math import dist

import pytest

import arena
from arena.client.session import JoinOptions
from arena.core.amounts import read_amount
from arena.core.errors import InputError
from arena.testing.signed_play import play_signed
from tests.support.formulas import PARAMS
from tests.support.offers import begin, play_out, send

BUYER = {"formula": "(12 - Price) * Order size - 3 * (Delivery - 2027-02-01)", "reservation": 200}
SELLER = {
    "formula": "Total - 9 * Order size",
    "scores": {
        "Delivery": [["2027-02-01", 0], ["2027-03-01", 140]],
        "Payment": {"net 30": "20.5", "net 60": 0},
    },
    "reservation": 250,
}
GAME = {**PARAMS, "values": [BUYER, SELLER]}
DEAL = {"Price": "10.10", "Order size": 300, "Delivery": "2027-02-15", "Payment": "net 30"}
POINTS = [
    ((12 - price) * size - 3 * days, (price - 9) * size + 5 * days + cash)
    for price, size, days, cash in product(
        [Fraction(950 + 30 * step, 100) for step in range(6)],
        (100, 200, 300, 400),
        (0, 14, 28),
        (Fraction(41, 2), 0),
    )
]
FRONTIER = {a for a in POINTS if not any(b != a and b[0] >= a[0] and b[1] >= a[1] for b in POINTS)}
NASH = max((a for a in FRONTIER if a[0] >= 200), key=lambda a: (a[0] - 200) * (a[1] - 250))


FORMULAS = [BUYER["formula"], f"({BUYER['formula']}) * Price / Price"]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_deal_is_worth_its_formula_and_scores_and_is_measured_against_the_frontier(formula):
    game = begin({**PARAMS, "values": [{**BUYER, "formula": formula}, SELLER]})
    game = send(game, {"type": "offer", "deal": DEAL})
    assert game.view(1)["standing_offer_comes_to"] == {"Total": "3,030.00 EUR"}
    outcome = send(game, {"type": "accept", "offer": 1}).outcome()
    assert outcome["utilities"] == [528, "841/2"]
    units = [max(each) for each in zip(*POINTS, strict=True)]
    ended = 528 / units[0], 420.5 / units[1]
    apart = {a: dist(ended, (a[0] / units[0], a[1] / units[1])) for a in FRONTIER}
    for name, expected in (("pareto", min(apart.values())), ("nash", apart[NASH])):
        measured = read_amount(outcome["metrics"][f"{name}_distance"])
        assert float(measured) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("formula", FORMULAS)
def test_an_analysis_agrees_with_brute_force(formula):
    game = begin({**PARAMS, "values": [{**BUYER, "formula": formula}, SELLER]})
    facts = game.mechanism.analyze(game.values, None).facts
    assert (facts["outcomes"], facts["pareto_size"]) == (144, len(FRONTIER))
    assert facts["nash_utilities"] == [pytest.approx(list(map(float, NASH)))]


@pytest.mark.parametrize(
    "agent", ["boulware", "conceder", "partner", "frequency", "nice_tit_for_tat", "micro"]
)
def test_each_negotiator_makes_a_deal_that_loses_nothing(agent):
    outcome, actions = play_out(GAME, [agent, "conceder"])
    assert outcome["summary"]["ended"] == "agreement"
    assert read_amount(outcome["utilities"][0]) >= 200
    assert actions[0][0]["deal"]["Order size"] == 400 or agent == "partner"


def test_a_negotiator_finds_its_best_deal_among_billions():
    issues = [{"name": name, "min": 0, "max": 10**6} for name in "xy"]
    peak = {"formula": "0 - abs(x - 123457) - abs(y - 765431)", "reservation": -(10**6)}
    outcome, actions = play_out({"issues": issues, "values": [peak, peak]}, ["boulware"] * 2)
    assert actions[0][0]["deal"] == {"x": 123457, "y": 765431}
    assert outcome["metrics"]["pareto_distance"] is None


def test_the_guard_stops_the_loss_of_a_cent_and_the_agreement_states_the_total():
    def seller(turn):
        deal = {**DEAL, "Price": "10.40"} if turn.view["round"] == 1 else DEAL
        return {"type": "offer", "deal": deal}

    def buyer(turn):
        standing = turn.view["standing_offer"]
        is_willing = standing and not turn.refusal
        return {"type": "accept", "offer": standing["offer"]} if is_willing else {"type": "pass"}

    options = [JoinOptions(values={**BUYER, "reservation": "438.01"}), JoinOptions(values=SELLER)]
    arguments = {**PARAMS, "own_values": True}
    bought = play_signed("alternating_offers", [buyer, seller], arguments, options).copies[0]
    assert arena.verify(bought.agreement).terms == [
        "Price: 10.10 EUR",
        "Order size: 300",
        "Delivery: 2027-02-15",
        "Payment: net 30",
        "Total: 3,030.00 EUR",
    ]
    assert bought.verify().check("individual_rationality", 0).verdict == "holds"


SCENARIO = """\
[[issues]]
name = "Delivery"
min = 2027-02-01
max = 2027-03-01
step = 7
[[derived]]
name = "Delay"
formula = "Delivery - 2027-02-01"
[[parties]]
formula = "30 - Delay"
[[parties]]
formula = "Delay * 2"
"""


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"Delivery -', '"Delivry -', "line 8: .*did you mean 'Delivery'"),
        ("Delay * 2", "Delay * Delivery", "line 12: .*a number and a date"),
        ("step = 7", "step = 5", "steps of 5 days from 2027-02-01 do not reach"),
    ],
)
def test_a_fault_in_a_file_is_named(tmp_path, right, wrong, message):
    path = tmp_path / "deal.toml"
    path.write_text(SCENARIO.replace(right, wrong))
    with pytest.raises(InputError, match=message):
        arena.play("alternating_offers", scenario=path)


def test_a_match_without_derived_amounts_records_no_such_parameter():
    assert "derived" not in begin({}).mechanism.params.model_dump()
