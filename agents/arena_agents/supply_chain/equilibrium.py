"""The equilibrium benchmark of `supply_chain`.

The derivation is our own. It ignores the limit on rounds, and is not proved for every patience.
"""

from functools import cache, lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena_mechanisms.bargaining.supply_chain.newsvendor import (
    DEVIATION,
    HIGH,
    LOW,
    RETAIL_PRICE,
    UNIT_COST,
)

_STEPS = 1000  # to a unit
_NORMAL = NormalDist()
_QUANTITIES = np.arange(HIGH * _STEPS + 1) / _STEPS

ByQuantity = NDArray[np.float64]
"""A figure for each quantity."""


class Contract(NamedTuple):
    """A quantity, and the total payment for it."""

    quantity: float
    payment: float


class Benchmark(NamedTuple):
    """What each seat offers and accepts in the equilibrium, by the buyer's mean demand."""

    buyer_offers: dict[int, Contract]
    buyer_gets: dict[int, float]
    seller_needs: dict[int, float]
    seller_plans: list[tuple[float, Contract]]
    """What it is worth to open for high demand only, for both, or for low only, and with what."""


def _revenue(mean: int, quantity: float) -> float:
    """Return the expected revenue in floats: the search needs 160,000, and is never replayed."""

    def unmet(stock: float) -> float:
        z = (stock - mean) / DEVIATION
        return DEVIATION * (_NORMAL.pdf(z) - z * _NORMAL.cdf(-z))

    return RETAIL_PRICE * (unmet(0) - unmet(quantity))


@cache
def _revenues(mean: int) -> ByQuantity:
    return np.array([_revenue(mean, quantity) for quantity in _QUANTITIES.tolist()])


@lru_cache
def benchmark(buyer_patience: float, seller_patience: float) -> Benchmark:
    delay = 1 - buyer_patience * seller_patience
    share = (1 - seller_patience) / delay if delay else 0.5
    best = {mean: _revenue(mean, mean) - UNIT_COST * mean for mean in (HIGH, LOW)}
    needs = {mean: (1 - share) * best[mean] for mean in best}

    # A buyer with low demand proves it by ordering too little for one with high demand to copy.
    if_copied = (_revenues(HIGH) - UNIT_COST * _QUANTITIES)[: LOW * _STEPS + 1]
    not_copied = int(if_copied.searchsorted(share * best[HIGH] + needs[LOW], side="right"))
    orders = {HIGH: HIGH, LOW: float(_QUANTITIES[not_copied - 1])}
    offers = {k: Contract(orders[k], UNIT_COST * orders[k] + needs[k]) for k in best}
    gets = {k: _revenue(k, offers[k].quantity) - offers[k].payment for k in best}

    def best_of(payments: ByQuantity, refused_by: int | None = None) -> tuple[float, Contract]:
        worth = payments - UNIT_COST * _QUANTITIES
        if refused_by:
            worth = (worth + seller_patience * needs[refused_by]) / 2
        at = np.flatnonzero(worth == worth.max())[-1]
        return float(worth[at]), Contract(float(_QUANTITIES[at]), float(payments[at]))

    high, low = (_revenues(mean) - buyer_patience * gets[mean] for mean in (HIGH, LOW))
    plans = [
        best_of(np.where(_QUANTITIES == HIGH, high, -np.inf), refused_by=LOW),
        best_of(np.minimum(high, low)),
        best_of(np.where((high <= low) | (_QUANTITIES == 0), low, -np.inf), refused_by=HIGH),
    ]
    return Benchmark(offers, gets, needs, plans)
