"""The winner's curse, and the equilibrium that avoids it, over every profile of signals."""

from fractions import Fraction
from itertools import product
from types import SimpleNamespace

import pytest

import arena
from arena.core.catalog import find_agent
from tests.support.agents import sends


def play(signals, bids, **params):
    agents = [sends({"bid": bid}) for bid in bids]
    return arena.play("common_value", agents, params={"values": signals, **params})


def utilities(match):
    return [arena.read_amount(each) for each in match.utilities]


def bid_of(agent, signal, seats, price, top):
    turn = SimpleNamespace(
        family="common_value",
        seats=seats,
        values=signal,
        params={"price": price, "max_bid": top, "tick": 1},
    )
    return find_agent(agent)(turn)["bid"]


@pytest.mark.parametrize(("price", "paid"), [("first", 60), ("second", 45)])
def test_the_winner_gets_the_mean_of_the_signals(price, paid):
    match = play([90, 20, 41], [60, 45, None], price=price)
    assert match.outcome["allocation"] == [{"worth": "151/3"}, None, None]
    assert utilities(match) == [Fraction(151, 3) - paid, 0, 0]
    assert match.outcome["metrics"]["winner_lost"] is (price == "first")
    assert match.outcome["metrics"]["overbid"] == [0, "95/3", None]
    assert match.verify().status == "valid"


def test_with_no_bid_nobody_is_counted_as_a_winner():
    metrics = play([5, 6], [None, None]).outcome["metrics"]
    assert (metrics["winner_profit"], metrics["winner_lost"], metrics["revenue"]) == (None, None, 0)


def test_a_loss_is_the_seats_fault_only_if_its_bid_could_never_pay():
    def fault(bid):
        return play([20, 0], [bid, 0]).verify().check("individual_rationality", 0).witness["fault"]

    assert (fault(60), fault(61)) == ("ordinary_risk", "seat")


def test_regret_is_that_of_the_best_bid_in_hindsight():
    for price, bids in product(("first", "second"), ([9, 3], [2, 3], [None, 8], [4, None])):
        params = {"price": price, "max_bid": 10}
        match = play([8, 5], bids, **params)
        best = max(utilities(play([8, 5], [bid, bids[1]], **params))[0] for bid in range(11))
        witness = match.verify().check("regret", 0).witness or {"gain": 0}
        assert arena.read_amount(witness["gain"]) == max(best, 0) - utilities(match)[0]


@pytest.mark.parametrize(("agent", "expected"), [("naive_bidder", -1), ("equilibrium", 1)])
def test_naive_bidders_lose_on_average_and_wary_ones_gain(agent, expected):
    # With three signals on [0, 1], the winner expects -1/12 if all are naive, and 1/12 if wary.
    top, signals = 3600, range(90, 3600, 180)
    bids = {signal: bid_of(agent, signal, 3, "first", top) for signal in signals}
    profits = [sum(each) / 3 - bids[max(each)] for each in product(signals, repeat=3)]
    assert sum(profits) / len(profits) == pytest.approx(expected * top / 12, rel=0.01)


@pytest.mark.parametrize("price", ["first", "second"])
def test_the_equilibrium_bid_is_a_best_reply_to_itself(price):
    top, signals = 3600, range(90, 3600, 180)
    bids = {signal: bid_of("equilibrium", signal, 3, price, top) for signal in signals}

    def expected_profit(signal, bid):
        total = 0
        for rivals in product(signals, repeat=2):
            theirs = [bids[each] for each in rivals]
            if bid >= max(theirs):
                paid = bid if price == "first" else max(theirs)
                total += ((signal + sum(rivals)) / 3 - paid) / (1 + theirs.count(bid))
        return total

    for signal in signals[2::4]:
        assert max(bids.values(), key=lambda bid: expected_profit(signal, bid)) == bids[signal]
