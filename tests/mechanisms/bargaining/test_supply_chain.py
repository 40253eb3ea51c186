from fractions import Fraction
from itertools import product
from statistics import NormalDist, mean

import pytest

import arena
from arena_agents.supply_chain.equilibrium import benchmark
from arena_mechanisms.bargaining.supply_chain.newsvendor import best_surplus, revenue
from tests.server.operations.test_service import at_once
from tests.support.agents import scripted, sends
from tests.support.processes import run

PATIENCE = [("0.9", "0.9"), ("0.7", "0.9"), ("0.4", "0.9"), ("0.9", "0.4")]


def offer(quantity, payment):
    return {"type": "offer", "deal": {"quantity": quantity, "payment": payment}}


def play(agents=(), **params):
    match = arena.play("supply_chain", agents, params=params)
    assert (match.verify().status, match.defaults) == ("valid", 0)
    return match


def metric(match, name):
    return float(Fraction(match.outcome["metrics"][name]))


def test_revenue_is_as_worked_out_and_as_a_numerical_integral_gives():
    found = revenue(80, 80), revenue(40, 40), best_surplus(80), best_surplus(40)
    assert [float(each) for each in found] == [4560.63, 2160.64, 2160.63, 960.64]
    for demand, stock in product((40, 80), (0, 1, 33, 95, 200)):
        still_wanted = (1 - NormalDist(demand, 10).cdf((n + 0.5) / 100) for n in range(100 * stock))
        assert float(revenue(demand, stock)) == pytest.approx(0.6 * sum(still_wanted), abs=0.006)


def test_the_third_offer_is_discounted_twice():
    buyer = scripted(offer(70, 2500), {"type": "accept", "offer": 3})
    match = play([buyer, scripted(offer(70, 4000), offer(70, 3300))], values=[80, 30])
    assert list(map(Fraction, match.utilities)) == [Fraction("850.01") * Fraction("0.81"), 972]
    found = [metric(match, name) for name in ("efficiency", "discounted_efficiency", "buyer_share")]
    assert found == pytest.approx([0.9488, 0.7685, 0.4146], abs=5e-5)


def test_refusing_the_last_offer_means_no_deal():
    match = play([sends(offer(10, 0)), sends(offer(10, 5000))])
    assert (match.moves, match.utilities, match.outcome["summary"]["round"]) == (11, [0, 0], 10)


def test_a_buyer_that_accepts_a_loss_is_found():
    match = play([sends({"type": "accept", "offer": 1}), sends(offer(40, 2200))], values=[40, 30])
    check = match.verify().check("individual_rationality", 0)
    assert (check.verdict, "39.36" in check.detail) == ("violated", True)


@pytest.mark.parametrize(
    ("patience", "worked"),
    [
        ((0.9, 0.9), (80, 3423.46, 40, 1655.04, 80, 3537.18, 773.36, 426.77, 713.36)),
        ((0.7, 0.9), (80, 3976.68, 40, 1901.01, 80, 4151.87, 1191.39, 778.90, 1098.85)),
        ((0.4, 0.9), (80, 4223.04, 38.27, 1958.68, 80, 4425.59, 1377.54, 902.03, 1237.81)),
        ((0.9, 0.4), (80, 2535.04, 40, 1260.04, 80, 2737.60, 180.81, -123.69, 102.06)),
    ],
)
def test_the_benchmarks_offers_and_plans(patience, worked):
    offers, _, _, plans = benchmark(*patience)
    found = (*offers[80], *offers[40], *max(plans)[1], *(worth for worth, _ in plans))
    assert found == pytest.approx(worked, abs=0.03)


def test_the_benchmark_plays_the_sixteen_cells_as_published():
    rows = [
        [
            play(values=[demand, 30], first=first, buyer_patience=buyers, seller_patience=sellers)
            for demand, first in product((80, 40), ("buyer", "seller"))
        ]
        for buyers, sellers in PATIENCE
    ]
    cells = [match for row in rows for match in row]
    assert mean(match.outcome["summary"]["round"] for match in cells) == 1.25
    assert round(mean(metric(match, "discounted_efficiency") for match in cells), 3) == 0.964
    shares = [mean(metric(match, "buyer_share") for match in row) for row in rows]
    assert shares == pytest.approx([0.513, 0.250, 0.131, 0.914], abs=0.0006)


@pytest.mark.parametrize("patience", list(product(("0.01", "0.5", 1), repeat=2)))
def test_the_benchmark_never_risks_a_loss(patience):
    for demand in (80, 40):
        match = play(values=[demand, 30], buyer_patience=patience[0], seller_patience=patience[1])
        assert [
            match.verify().check("individual_rationality", seat).verdict for seat in (0, 1)
        ] == ["holds"] * 2


def test_a_deal_over_a2a_becomes_a_signed_agreement(server):
    opened = arena.open_match(server.url, "supply_chain", ["open", "open"])
    copies = at_once(lambda _: arena.join(server.url, "signaller", match=opened, protocol="a2a"), 2)
    assert [arena.verify(copy.agreement).status for copy in copies] == ["valid"] * 2


def test_the_longest_delay_stays_exact():
    late = lambda turn: offer(80, 3000) if turn.view["round"] == 20 else {"type": "pass"}  # noqa: E731
    buyer = scripted(*[{"type": "pass"}] * 10, {"type": "accept", "offer": 20})
    match = play([buyer, late], rounds=20, first="buyer", seller_patience="0.37", values=[80, 30])
    assert Fraction(match.utilities[1]) == 600 * Fraction("0.37") ** 19


def test_a_person_is_shown_its_metrics_as_decimals():
    settings = ("--param", "first=buyer", "--param", "values=[80,30]")
    assert "buyer_share: about 0.5263" in run("play", "supply_chain", *settings).stdout


@pytest.mark.parametrize(("buyers", "sellers"), [("0.4", "0.98"), ("0.7", "0.99"), ("0.9", 1)])
def test_low_demand_makes_a_deal_even_with_a_very_patient_seller(buyers, sellers):
    for first in ("buyer", "seller"):
        match = play(values=[40, 30], first=first, buyer_patience=buyers, seller_patience=sellers)
        assert metric(match, "efficiency") == 1
