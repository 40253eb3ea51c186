"""The exact frontier of `supply_chain`, without listing its quantities times its payments."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from arena import Analysis
from arena.economics.frontier import MOST_SAMPLED, describe
from arena_mechanisms.bargaining.supply_chain.newsvendor import (
    DEVIATION,
    RETAIL_PRICE,
    UNIT_COST,
    revenue,
)

_CENTS = 100
_STEPS = 1000  # to a unit
_DOUBTFUL = 1e-6  # of a cent


def _revenues(mean: int, most_units: int) -> NDArray[np.int64]:
    """`revenue` in cents at every quantity. Floats find it, except near a half cent."""
    z = (np.arange(most_units * _STEPS + 1) / _STEPS - mean) / DEVIATION
    unmet = DEVIATION * (np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z))
    rough = _CENTS * RETAIL_PRICE * (unmet[0] - unmet)
    cents: NDArray[np.int64] = np.rint(rough).astype(np.int64)
    for step in np.flatnonzero(abs(rough % 1 - 0.5) < _DOUBTFUL).tolist():
        cents[step] = int(_CENTS * revenue(mean, Fraction(step, _STEPS)))
    return cents


def analyze_supply(mean: int, most_units: int) -> Analysis:
    revenues, most_paid = _revenues(mean, most_units), most_units * RETAIL_PRICE * _CENTS
    costs = np.arange(len(revenues)) * (UNIT_COST * _CENTS // _STEPS)
    surplus = revenues - costs

    # A buyer's profit needs at least that much revenue, and a loss at most what can be paid.
    profits, losses = np.arange(revenues[-1] + 1), np.arange(-most_paid, 0)
    with_more = np.maximum.accumulate(surplus[::-1])[::-1][np.searchsorted(revenues, profits)]
    affordable = np.searchsorted(revenues, losses + most_paid, side="right") - 1
    buyers = np.concatenate((losses, profits))
    sellers = np.concatenate((np.maximum.accumulate(surplus)[affordable], with_more)) - buyers
    best = describe(np.column_stack((buyers, sellers)), (0, 0), (_CENTS, _CENTS))

    chance = np.random.default_rng(0)
    steps, paid = (chance.integers(top, size=MOST_SAMPLED) for top in (len(costs), most_paid + 1))
    sample = np.column_stack((revenues[steps] - paid, paid - costs[steps])) / _CENTS
    facts = best.facts | {
        "outcomes": len(revenues) * (most_paid + 1),
        "mean_demand": mean,
        "best_quantity": mean,
        "best_surplus": int(surplus.max()) / _CENTS,
    }
    return Analysis(facts, best.frontier, sample.tolist())
