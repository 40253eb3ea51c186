"""Ausubel's auction against the Vickrey auction, his own example and every deviation."""

import random
from itertools import combinations_with_replacement, product

import pytest

import arena
from arena.core.mechanism import configure
from arena_mechanisms.auctions.clinching.game import Clinching


def sincere(values):
    return lambda price: sum(value >= price for value in values)


def run(units, top, values, schedules):
    """Play demands given as functions of the price, kept within the rules."""
    rules = configure(Clinching, {"units": units, "max_bid": top}, len(values))
    state, risks = rules.start(values, None), [[] for _ in values]
    while actors := rules.actors(state):
        actions = {}
        for seat in actors:
            wanted = min(schedules[seat](state.price), state.demands[seat])
            actions[seat] = rules.read(state, seat, {"demand": max(wanted, state.clinched[seat])})
            if risk := rules.risk(state, seat, values[seat], actions[seat]):
                risks[seat].append(risk.exposure)
        rules.apply(state, actions, None)
    ending = rules.settle(state)
    utilities = [rules.utility(seat, own, ending.share(seat)) for seat, own in enumerate(values)]
    return ending, utilities, risks


def best_welfare(units, values):
    shares = product(range(units + 1), repeat=len(values))
    return max(
        sum(sum(own[:count]) for own, count in zip(values, share, strict=True))
        for share in shares
        if sum(share) <= units
    )


def falling_lists(units, top):
    return [list(each) for each in combinations_with_replacement(range(top, -1, -1), units)]


def test_ausubels_example_of_five_licences():
    values = [[123, 113, 103], [75, 5, 3], [125, 125, 49], [85, 65, 7], [45, 25, 5]]
    params = {"units": 5, "max_bid": 125, "values": values}
    match = arena.play("clinching", params=params)
    assert match.outcome["allocation"] == [3, 0, 2, 0, 0]
    assert match.outcome["payments"] == [65 + 75 + 85, 0, 75 + 85, 0, 0]
    assert match.verify().status == "valid"


def test_sincere_demands_give_the_vickrey_result_and_risk_nothing():
    chance = random.Random(1)
    for _ in range(300):
        units, top, seats = chance.randint(1, 4), chance.randint(1, 6), chance.randint(2, 4)
        values = [
            sorted(chance.choices(range(top + 1), k=chance.randint(0, units)), reverse=True)
            for _ in range(seats)
        ]
        ending, utilities, risks = run(units, top, values, list(map(sincere, values)))
        most = best_welfare(units, values)
        added = [most - best_welfare(units, values[:s] + values[s + 1 :]) for s in range(seats)]
        assert utilities == added
        assert sum(utilities) + sum(ending.payments) == most
        assert sum(ending.allocation) <= units
        assert not any(risks)


def test_no_deviation_pays_against_sincere_rivals_and_every_loss_was_flagged():
    lists = falling_lists(2, 3)
    # Against fixed rivals, every way to play is the sincere play of some list of values.
    lies = [[], *falling_lists(1, 3), *lists]
    for values, seat in product(product(lists, repeat=2), range(2)):
        schedules = list(map(sincere, values))
        honest = run(2, 3, values, schedules)[1][seat]
        for lie in lies:
            schedules[seat] = sincere(lie)
            _, utilities, risks = run(2, 3, values, schedules)
            assert utilities[seat] <= honest
            assert -utilities[seat] <= max(risks[seat], default=0)


def test_sincere_demand_is_not_dominant():
    def spiteful(turn):
        """Drops out if its rival has given up a unit, and otherwise stays to the top."""
        view = turn.view
        return {"demand": view["clinched"] if view["total_demand"] == 3 else view["demand"]}

    def modest(turn):
        return {"demand": 1}

    params = {"units": 2, "max_bid": 5, "values": [[3, 3], [5, 5]]}
    assert arena.play("clinching", ["truthful", spiteful], params=params).utilities[0] == 0
    assert arena.play("clinching", [modest, spiteful], params=params).utilities[0] == 3


def test_one_unit_is_the_english_auction():
    for values in [*product(range(3), repeat=2), (1, 2, 2), (1, 0, 1)]:
        english = arena.play("english", params={"max_bid": 2, "values": list(values)}).outcome
        lists = [[value] for value in values]
        ending, _, _ = run(1, 2, lists, list(map(sincere, lists)))
        assert (ending.allocation, ending.payments) == (english["allocation"], english["payments"])


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"values": [[1, 2], [1]]}, "highest to lowest"),
        ({"values": [3, 4]}, "expected a list"),
        ({"tick": "0.001"}, "raise tick"),
    ],
)
def test_bad_parameters_are_refused_with_their_cause(params, cause):
    with pytest.raises(arena.InputError, match=cause):
        arena.play("clinching", params=params)
