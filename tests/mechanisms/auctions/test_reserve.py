"""The reserve of `first_price`."""

from itertools import product

import arena
from tests.support.agents import sends


def test_no_bid_below_the_reserve_wins():
    for bids in product((None, 1, 2, 3), repeat=2):
        found = arena.clear("first_price", {"reports": list(bids), "params": {"reserve": 2}})
        best = max(bid or 0 for bid in bids)
        won = [int(best >= 2 and seat == bids.index(best)) for seat in range(2)]
        found = found.to_json()
        assert (found["allocation"], found["payments"]) == (won, [best * each for each in won])


def test_a_search_of_a_vast_range_tries_the_reserve_itself():
    params = {"max_bid": 10**9, "reserve": 123_457, "values": [500_000, 0]}
    match = arena.play("first_price", [sends({"bid": 400_000}), sends({"bid": 7})], params=params)
    assert match.verify().check("regret", 0).witness["deviation"] == 123_457


def test_equilibrium_bids_under_a_reserve_are_those_of_theory():
    # With two uniform values and a reserve r, a value v bids (v^2 + r^2) / 2v.
    params = {"reserve": 40, "values": [80, 30]}
    match = arena.play("first_price", ["equilibrium"] * 2, params=params)
    assert match.outcome["payments"] == [50, 0]


def test_a_match_with_no_reserve_has_the_parameters_that_it_always_had():
    seen = []

    def agent(turn):
        seen.append(set(turn.params))
        return {"bid": 0}

    for params in ({}, {"reserve": 0}, {"reserve": 5}):
        arena.play("first_price", [agent, "shader"], params=params)
    before = {"max_bid", "tick", "distribution"}
    assert seen == [before, before, before | {"reserve"}]
