import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

import arena
from arena.core.amounts import read_amount
from arena_mechanisms.auctions.second_price import SecondPrice

IC, BIC = "incentive_compatibility", "bayesian_incentive_compatibility"


def random_mechanism(seed):
    """A rule made of a random table, with unequal grids, weights and fractions."""
    chance = random.Random(seed)
    sizes = [chance.randint(1, 3) for _ in range(3)]
    weights = [[chance.randint(1, 3) for _ in range(size)] for size in sizes]
    unit = chance.choice([1, Fraction(1, 3), 10**15])
    kindness, table = chance.randint(0, 3), {}
    for profile in product(*map(range, sizes)):
        winner = max(range(3), key=profile.__getitem__)
        won = [int(seat == winner) for seat in range(3)]
        paid = [unit * sorted(profile)[1] * each for each in won]
        if not chance.randint(0, 3 * kindness):
            won, paid = chance.sample(won, 3), [unit * chance.randint(-1, 1) for _ in range(3)]
        table[profile] = won, paid

    class Tabled(arena.Direct):
        name = "tabled"

        def rule(self, reports):
            return ([0] * 3, [0] * 3) if None in reports else table[tuple(reports)]

        def worth(self, seat, values, allocation):
            return unit * values * allocation

        def reports(self, seat):
            return range(sizes[seat])

        def prior(self, seat):
            return weights[seat]

        def allocations(self):
            return [[1, 0, 0], [0, 1, 0], [0, 0, 1]]

    return Tabled, table, sizes, weights, unit


@pytest.mark.parametrize("seed", range(60))
def test_every_verdict_agrees_with_brute_force_on_a_random_rule(seed):
    kind, table, sizes, weights, unit = random_mechanism(seed)

    def utility(seat, profile, lie):
        won, paid = table[(*profile[:seat], lie, *profile[seat + 1 :])]
        return unit * profile[seat] * won[seat] - paid[seat]

    def mean(seat, own, lie):
        mine = [profile for profile in table if profile[seat] == own]
        return sum(
            prod(w[t] for w, t in zip(weights, p, strict=True)) * utility(seat, p, lie)
            for p in mine
        )

    def pair_gains(profile, lying, pair):
        return sum(
            unit * profile[s] * table[lying][0][s]
            - table[lying][1][s]
            - utility(s, profile, profile[s])
            for s in pair
        )

    regrets = [
        [max(utility(s, p, lie) for lie in range(sizes[s])) - utility(s, p, p[s]) for s in range(3)]
        for p in table
    ]
    types = [(seat, own) for seat in range(3) for own in range(sizes[seat])]
    pairs = [((0, 1), 2), ((0, 2), 1), ((1, 2), 0)]
    holds = {
        IC: not any(map(any, regrets)),
        BIC: all(mean(s, t, t) >= mean(s, t, lie) for s, t in types for lie in range(sizes[s])),
        "individual_rationality": all(utility(s, p, p[s]) >= 0 for p in table for s in range(3)),
        "interim_individual_rationality": all(mean(s, t, t) >= 0 for s, t in types),
        "budget_balance": all(sum(paid) >= 0 for _, paid in table.values()),
        "efficiency": all(p[won.index(1)] == max(p) for p, (won, _) in table.items()),
        "collusion": all(
            pair_gains(p, q, pair) <= 0
            for pair, rest in pairs
            for p in table
            for q in table
            if p[rest] == q[rest]
        ),
    }
    found = arena.check(kind, collusion=True)
    assert {c.name: c.verdict for c in found.checks} == {
        n: "holds" if h else "violated" for n, h in holds.items()
    }
    assert list(map(read_amount, found.max_regret)) == list(map(max, zip(*regrets, strict=True)))
    assert found.manipulable_profiles == sum(map(any, regrets))


def test_deferred_acceptance_is_truthful_for_one_side_only():
    found = arena.check("deferred_acceptance", seats=4)
    assert "seats 2, 3 (receiver) can gain" in found.check(IC).detail
    assert "seats 0, 1 (proposer) cannot" in found.check(IC).detail
    assert found.check("stability").verdict == "holds"


@pytest.mark.parametrize(
    ("name", "params", "refuted"),
    [
        ("boston", {}, "stability"),
        ("max_nash_welfare", {"items": 2, "points": 2}, "envy_freeness"),
    ],
)
def test_an_audits_witness_fails_it_again_when_cleared(name, params, refuted):
    witness = arena.check(name, params=params).check(refuted).witness
    assert {c.name: c.verdict for c in arena.clear(name, witness).checks}[refuted] == "violated"


def test_a_shill_pays_in_vcg_and_not_in_second_price():
    witness = (
        arena.check("vcg", params={"items": 2, "max_bid": 3}, false_names=True)
        .check("false_names")
        .witness
    )
    rival, values, _ = witness["reports"]
    honest = arena.clear("vcg", witness)
    split = arena.clear("vcg", {**witness, "reports": [rival, *witness["deviations"]]})
    worth = values[0]["value"] * (
        set(values[0]["items"]) <= {*split.allocation[1], *split.allocation[2]}
    )
    assert worth - sum(split.payments[1:]) - honest.utilities[1] == witness["gain"] > 0
    for name in ("second_price", "first_price"):
        assert (
            arena.check(name, params={"max_bid": 4}, false_names=True).check("false_names").verdict
            == "holds"
        )


def test_a_pair_can_rig_second_price_but_not_top_trading_cycles():
    assert (
        arena.check("second_price", params={"max_bid": 3}, collusion=True)
        .check("collusion")
        .verdict
        == "violated"
    )
    assert (
        arena.check("top_trading_cycles", seats=3, collusion=True).check("collusion").verdict
        == "holds"
    )


def test_a_grid_that_is_too_large_is_sampled_and_never_said_to_hold():
    found = arena.check("second_price", params={"max_bid": 10**12}, seats=10, budget=10**6)
    assert not found.is_exhaustive
    assert {check.verdict for check in found.checks} == {"no_violation_found", "not_checkable"}
    assert "sample" in found.check(IC).detail
    assert arena.check("first_price", params={"max_bid": 10**12}, budget=10**6).check(IC).witness


def test_the_average_is_over_the_stated_distribution():
    def verdict(**params):
        return (
            arena.check("first_price", params={"max_bid": 2, **params}, seats=2).check(BIC).verdict
        )

    assert (verdict(), verdict(distribution=[[2, 1]])) == ("violated", "holds")


def test_a_game_of_several_turns_still_gets_its_one_entry():
    assert [c.verdict for c in arena.check("english").checks if c.name == IC] == ["not_checkable"]


def test_problems_past_the_limits_are_refused_at_once():
    with pytest.raises(arena.InputError, match="at most 64 seats"):
        arena.check("second_price", seats=65)


class Small(SecondPrice):
    def reports(self, seat):
        return range(5)


def check_with(**members):
    return arena.check(type("Flawed", (Small,), members))


def test_a_lie_that_is_no_type_is_tried_and_a_narrow_grid_never_proves_truthfulness():
    def free_at_three(self, bids):
        return self.sale(bids.index(3)) if 3 in bids else Small.rule(self, bids)

    assert (
        check_with(types=lambda *_: [2, 4], rule=free_at_three).check(IC).witness["deviation"] == 3
    )
    narrow = check_with(types=lambda *_: [2, 4])
    assert {narrow.check(IC).verdict, narrow.check(BIC).verdict} == {"no_violation_found"}


def test_every_claim_is_checked_or_refused():
    assert [c.name for c in check_with(claims=frozenset({"collusion"})).refuted_claims] == [
        "collusion"
    ]
    with pytest.raises(arena.InputError, match="did you mean 'incentive_compatibility'"):
        check_with(claims=frozenset({"incentive_compatible"}))


def test_a_deficit_is_found_though_the_first_profile_has_no_money():
    def rule(self, bids):
        return self.sale(0, -1) if any(bids) else ([0] * 3, None)

    assert check_with(rule=rule).check("budget_balance").verdict == "violated"


@pytest.mark.parametrize(
    ("payments", "cause"), [([0.5, 0, 0], "int or Fraction"), ([1, 0], "one entry for each seat")]
)
def test_a_slip_in_a_rules_result_is_named(payments, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        check_with(rule=lambda self, bids: ([1, 0, 0], payments if any(bids) else [0] * 3))
