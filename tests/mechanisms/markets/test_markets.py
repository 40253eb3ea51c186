from fractions import Fraction
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from arena.core.catalog import find_mechanism
from arena.core.mechanism import configure

quotes = st.lists(st.integers(0, 8), min_size=1, max_size=7)


def cleared(name, bids, asks, **params):
    market = configure(find_mechanism(name), {"buyers": len(bids), **params}, len(bids + asks))
    return market.rule(bids + asks)


def traders(quotes, units, sign):
    """Of all sets of that many seats, the best for the market, and then the earliest."""
    groups = combinations(range(len(quotes)), units)
    return max(groups, key=lambda seats: sign * sum(quotes[seat] for seat in seats))


def expected(bids, asks, units, pay, get):
    buyers, sellers = traders(bids, units, 1), traders(asks, units, -1)
    allocation = [+(s in buyers) for s in range(len(bids))] + [
        -(s in sellers) for s in range(len(asks))
    ]
    return allocation, [units * (pay if units > 0 else get) for units in allocation]


def most_trades(bids, asks):
    return max(min(sum(b >= p for b in bids), sum(a <= p for a in asks)) for p in range(9))


@given(quotes, quotes, st.fractions(0, 1, max_denominator=7))
def test_k_double_trades_at_k_of_the_way_up_the_prices_that_clear(bids, asks, k):
    units = most_trades(bids, asks)
    clearing = [
        price
        for price in range(9)
        if sum(b > price for b in bids) <= units <= sum(b >= price for b in bids)
        and sum(a < price for a in asks) <= units <= sum(a <= price for a in asks)
    ]
    price = k * max(clearing) + (1 - k) * min(clearing)
    assert cleared("k_double", bids, asks, k=str(k)) == expected(bids, asks, units, price, price)


@given(quotes, quotes)
def test_mcafee_agrees_with_its_definition(bids, asks):
    m, down, up = most_trades(bids, asks), sorted(bids, reverse=True), sorted(asks)
    terms = (m - 1, down[m - 1], up[m - 1]) if m else (0, 0, 0)
    if (
        0 < m < min(len(bids), len(asks))
        and up[m - 1] <= (p := Fraction(down[m] + up[m], 2)) <= down[m - 1]
    ):
        terms = m, p, p
    assert cleared("mcafee", bids, asks) == expected(bids, asks, *terms)
