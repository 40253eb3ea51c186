from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.catalog import find_mechanism
from arena.core.direct import Sealed
from arena.core.errors import InputError
from arena.core.mechanism import configure
from tests.support.agents import sends
from tests.support.reference import reference


def made(name, seats, **params):
    return configure(find_mechanism(name), params, seats)


@pytest.mark.parametrize(("name", "count"), [("first_price", 4), ("second_price", 8), ("vcg", 7)])
def test_the_reference_cases_are_played_and_judged_as_computed(name, count):
    cases = [case for case in reference("incentives.json")["cases"] if case["mechanism"] == name]
    assert len(cases) == count
    for case in cases:
        agents = [sends({find_mechanism(name).report_key: report}) for report in case["reports"]]
        match = arena.play(name, agents, params={**case["params"], "values": case["true_types"]})
        report, expected = match.verify(), case["expected"]
        assert (report.status, match.defaults) == ("valid", 0)
        for key in ("allocation", "payments", "utilities"):
            assert match.outcome[key] == expected[key], case["id"]
        assert match.outcome["metrics"]["revenue"] == expected["revenue"]
        for seat, regret in enumerate(expected["max_regret"]):
            found = report.check("regret", seat)
            assert found.witness["gain"] == regret, case["id"]
            assert found.verdict == ("violated" if regret else "holds")
            assert regret or f"the {expected['deviations_searched'][seat]} reports" in found.detail
            witness = report.check("individual_rationality", seat).witness or {"loss": 0}
            assert (witness["loss"] == 0) == expected["ex_post_ir"][seat]


def brute_force_vcg(reports):
    def best(bidders):
        choices = [[*(bid for bid in bids if bid["value"]), None] for bids in bidders]
        feasible = [
            picked
            for picked in product(*choices)
            if len(sold := [i for bid in picked if bid for i in bid["items"]]) == len(set(sold))
        ]
        return max(feasible, key=welfare)  # the first of equals, which is the stated tie-break

    def welfare(picked):
        return sum(bid["value"] for bid in picked if bid)

    winners = best(reports)
    payments = [
        welfare(best([*reports[:seat], *reports[seat + 1 :]]))
        - welfare([*winners[:seat], *winners[seat + 1 :]])
        for seat in range(len(reports))
    ]
    return [sorted(bid["items"]) if bid else [] for bid in winners], payments


def bundle_bids(items, values, most=3):
    bundles = st.lists(st.integers(0, items - 1), min_size=1, unique=True)
    return st.lists(st.fixed_dictionaries({"items": bundles, "value": values}), max_size=most)


@pytest.mark.parametrize("values", [st.integers(0, 4), st.integers(10**12 - 2, 10**12)])
@given(data=st.data())
def test_vcg_agrees_with_brute_force_on_ties_and_near_ties(values, data):
    reports = data.draw(st.lists(bundle_bids(5, values), min_size=1, max_size=4))
    vcg = made("vcg", len(reports), items=5, max_bid=10**12)
    assert vcg.rule(reports) == brute_force_vcg(reports)


@pytest.mark.parametrize(
    ("name", "params"),
    [("first_price", {}), ("second_price", {}), ("second_price", {"reserve": 2})],
)
@pytest.mark.parametrize("seats", [1, 2, 3])
def test_a_bids_risk_is_exactly_its_worst_case(name, params, seats):
    auction = made(name, seats, max_bid=4, **params)
    for seat, value, bid in product(range(seats), range(5), range(5)):
        worst = min(
            auction.gain(seat, value, [*others[:seat], bid, *others[seat:]])
            for others in product([None, *range(5)], repeat=seats - 1)
        )
        risk = auction.risk(Sealed(), seat, value, bid)
        assert (risk.exposure if risk else 0) == max(-worst, 0)


@given(
    bundle_bids(2, st.integers(0, 3), 2), bundle_bids(2, st.integers(0, 3), 2), st.integers(0, 1)
)
def test_a_vcg_report_is_called_risky_exactly_when_some_rival_could_make_it_lose(
    values, bids, seat
):
    vcg = made("vcg", 2, items=2, max_bid=8)
    rivals = [
        [{"items": items, "value": v} for items, v in zip(([0], [1], [0, 1]), each, strict=True)]
        for each in product((0, 4), (0, 4), range(9))
    ]
    worst = min(
        vcg.gain(seat, values, [rival, bids] if seat else [bids, rival]) for rival in rivals
    )
    risk = vcg.risk(Sealed(), seat, values, bids)
    assert (risk.exposure if risk else 0) == max(-worst, 0)


def test_a_seat_that_stays_out_does_not_win_where_a_bid_of_zero_would():
    assert made("first_price", 2).rule([None, 0]) == ([0, 1], [0, 0])
    assert made("second_price", 2).rule([None, None]) == ([0, 0], [0, 0])


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("second_price", {"reserv": 5}, "did you mean 'reserve'"),
        ("second_price", {"reserve": 101}, "max_bid is 100"),
        ("second_price", {"reserve": True}, "valid integer"),
        ("second_price", {"values": [5, 101]}, "seat 1.*0 to 100"),
        ("second_price", {"values": [5, None]}, "seat 1 has no values"),
        ("vcg", {"items": 17}, "16"),
        ("vcg", {"values": [[{"items": [0, 0], "value": 1}]]}, "distinct items"),
    ],
)
def test_bad_parameters_are_named(name, params, cause):
    with pytest.raises(InputError, match=cause):
        arena.play(name, params=params)
