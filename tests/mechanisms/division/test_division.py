from fractions import Fraction
from itertools import product
from math import prod
from random import Random

import pytest

import arena
from arena.core.catalog import find_mechanism
from arena.core.errors import InputError
from arena.core.mechanism import configure
from arena.testing.signed_play import play_signed
from arena_mechanisms.division.nash import nash_owners
from tests.support.agents import scripted, sends
from tests.support.forgery import check, events, parsed
from tests.support.one_shot import cleared, dominates, listed

NASH = "max_nash_welfare"
WORKED = {
    "items": ["car", "piano", "boat", "clock"],
    "values": [[50, 30, 10, 10], [10, 40, 40, 10], [20, 10, 30, 40]],
}
PASS = {"type": "pass"}


def nash(seats, **params):
    return configure(find_mechanism(NASH), params, seats)


def offer(*owners):
    return {"type": "offer", "deal": dict(zip(WORKED["items"], owners, strict=True))}


def accept(number):
    return {"type": "accept", "offer": number}


@pytest.mark.parametrize("amounts", [(0, 0, 1, 2), (0, 0, 0, 9), (10**9 - 1, 10**9, 0)])
def test_the_search_agrees_with_brute_force_on_zeros_ties_and_near_ties(amounts):
    def merit(values, owners):
        got = [
            sum(value for value, owner in zip(row, owners, strict=True) if owner == seat)
            for seat, row in enumerate(values)
        ]
        return sum(map(bool, got)), prod(filter(None, got))

    for chance in map(Random, range(60)):
        seats, items = chance.randint(1, 4), chance.randint(1, 6)
        values = [chance.choices(amounts, k=items) for _ in range(seats)]
        divisions = product(range(seats), repeat=items)  # the first of equals is the tie-break
        assert nash_owners(values) == list(max(divisions, key=lambda each: merit(values, each)))


def test_the_division_is_efficient_and_free_of_envy_up_to_one_item():
    mechanism = nash(3, items=4, points=7)
    spreads, feasible = listed(mechanism.reports(0)), list(mechanism.allocations())
    assert sorted(spreads) == [list(each) for each in product(range(8), repeat=4) if sum(each) == 7]
    assert len({str(each) for each in feasible}) == 3**4

    def worth(row, bundle, without=None):
        return sum(row[item] for item in bundle if item != without)

    for chance in map(Random, range(40)):
        values = chance.choices(spreads, k=3)
        chosen, audits = mechanism.rule(values)[0], mechanism.audits()
        assert audits["envy_freeness_up_to_one_item"](values, chosen) is None
        for bundles in feasible:
            assert not dominates([*map(worth, values, bundles)], [*map(worth, values, chosen)])
            pairs = list(product(zip(values, bundles, strict=True), filter(None, bundles)))
            free = all(worth(row, own) >= worth(row, other) for (row, own), other in pairs)
            nearly = all(
                any(worth(row, own) >= worth(row, other, item) for item in other)
                for (row, own), other in pairs
            )
            assert (not audits["envy_freeness"](values, bundles)) == free
            assert (not audits["envy_freeness_up_to_one_item"](values, bundles)) == nearly


def test_a_seat_that_stays_out_gets_nothing_even_of_what_nobody_wants():
    assert nash(3).rule([None, [6, 0, 0], [0, 6, 0]]) == ([[], [0, 2], [1]], None)
    assert nash(2).rule([None, None]) == ([[], []], None)


ESTATE = "Heir,Car,Piano,Boat,Clock\nAnn,50,30,10,10\nBo,10,40,40.00,10\nCy,30,,30,40\nDi,,,,"


def test_a_family_gives_a_column_to_each_item():
    assert cleared(NASH, ESTATE) == {"Ann": "Car", "Bo": "Piano; Boat", "Cy": "Clock", "Di": ""}
    assert find_mechanism(NASH).fit({}, [None, [1, 2, 4]]) == {"items": 3, "points": 7}


@pytest.mark.parametrize(
    ("typed", "mistyped", "cause"),
    [
        ("Ann,50", "Ann,5", "line 2, column 2 .*55, but another's to 100"),
        ("40.00", "39.5", "line 3, column 4 .*whole numbers"),
        ("40.00", "lots", "line 3, column 4 .*not an amount"),
        ("Clock", "Total points", "column 5 .*a sum"),
        ("Clock", "CAR", "column 5 .*same item"),
    ],
)
def test_a_fault_in_a_file_is_named_by_line_and_column(typed, mistyped, cause):
    with pytest.raises(InputError, match=cause):
        cleared(NASH, ESTATE.replace(typed, mistyped))


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        (NASH, {"items": 15}, "3 seats can divide at most 14 items"),
        (NASH, {"values": [[1, 2, 2]]}, "add up to 6, not 5"),
        ("fair_division", {"items": 15}, "at most 14 items"),
        ("fair_division", {"items": ["Car", "car"]}, "same name"),
        ("fair_division", {"values": [[1], [1], [1]]}, "list of 4 integers"),
    ],
)
def test_bad_parameters_are_named(name, params, cause):
    with pytest.raises(InputError, match=cause):
        arena.play(name, params=params)


def test_signed_seats_reach_the_worked_example_and_hold_an_agreement():
    played = play_signed("fair_division", ["divider"] * 3, WORKED)
    outcome = events(parsed(played.whole), "end")[0]["opening"]["outcome"]
    assert outcome["allocation"] == outcome["metrics"]["reference_allocation"] == [[0], [1, 2], [3]]
    assert outcome["utilities"] == outcome["metrics"]["reference_utilities"] == [50, 80, 40]
    assert (outcome["metrics"]["envy_free"], outcome["metrics"]["nash_ratio"]) == (True, 1)
    report = check(played.copies[2].agreement, played.arena_key)
    assert (report.status, report.kind) == ("valid", "agreement")
    assert report.terms == ["car: seat 0", "piano: seat 1", "boat: seat 1", "clock: seat 2"]


def test_one_no_ends_a_proposal_and_the_next_seat_proposes():
    agents = [
        scripted(offer(0, 0, 0, 0), accept(4)),
        scripted(accept(1), offer(0, 0, 1, 2)),
        scripted(PASS, accept(1), offer(2, 2, 2, 2), accept(4)),  # the middle two are refused
    ]
    match = arena.play("fair_division", agents, params=WORKED)
    assert (match.defaults, match.outcome["summary"]["proposal"]) == (0, 2)
    assert match.outcome["utilities"] == [80, 40, 40]
    metrics = match.outcome["metrics"]
    assert Fraction(metrics["nash_ratio"]) == Fraction(80 * 40 * 40, 50 * 80 * 40)
    assert Fraction(metrics["welfare_ratio"]) == Fraction(160, 170)
    assert metrics["distance"] == 30 + 40
    assert (metrics["envy_free"], metrics["envy_free_up_to_one_item"]) == (False, True)


def test_nine_failed_proposals_leave_nothing_and_the_last_refusal_is_regretted():
    match = arena.play("fair_division", ["divider", sends(PASS), "divider"], params=WORKED)
    assert match.outcome["summary"] == {"ended": "out_of_proposals", "deal": None, "proposal": 9}
    assert (match.outcome["utilities"], match.outcome["metrics"]["nash_ratio"]) == ([0, 0, 0], 0)
    assert match.verify().check("regret", 1).witness["gain"] > 0


@pytest.mark.parametrize(
    "deal", [{"car": 0}, offer(0, 1, 2, 3)["deal"], offer(0, 1, 2, True)["deal"]]
)
def test_a_deal_must_give_every_item_to_a_seat(deal):
    agents = [sends({"type": "offer", "deal": deal}), sends(PASS), sends(PASS)]
    assert arena.play("fair_division", agents, params=WORKED | {"proposals": 1}).defaults == 1


@pytest.mark.parametrize("seats", [2, 3, 5])
def test_dividers_agree_on_a_division_that_is_fair_up_to_one_item(seats):
    for seed in range(4):
        match = arena.play("fair_division", params={"items": 6}, seats=seats, seed=seed)
        assert match.defaults == 0
        assert match.outcome["summary"]["proposal"] <= seats
        assert match.outcome["metrics"]["envy_free_up_to_one_item"]
