import pytest

import arena
from arena_mechanisms.auctions.second_price import SecondPrice

IC, BIC = "incentive_compatibility", "bayesian_incentive_compatibility"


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
    verdicts = {c.verdict for c in found.checks if c.name != "obvious_incentive_compatibility"}
    assert verdicts == {"no_violation_found", "not_checkable"}
    assert "sample" in found.check(IC).detail
    assert arena.check("first_price", params={"max_bid": 10**12}, budget=10**6).check(IC).witness


def test_the_average_is_over_the_stated_distribution():
    def verdict(**params):
        return (
            arena.check("first_price", params={"max_bid": 2, **params}, seats=2).check(BIC).verdict
        )

    assert (verdict(), verdict(distribution=[[2, 1]])) == ("violated", "holds")


def test_a_game_of_several_turns_still_gets_its_one_entry():
    found = arena.check("english", params={"max_bid": 2}, seats=2)
    assert [c.verdict for c in found.checks if c.name == IC] == ["holds"]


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
