"""PACT's four families of values. The names are the benchmark's; the shapes are fits to its logs.

Weights are integers made with correctly rounded decimals, so they are the same on any machine.
"""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from functools import cache
from itertools import pairwise
from typing import Literal

from arena import Draws

TOP = 100
MIN_GAP = 3

Family = Literal["correlated", "heavy_tailed", "uniform", "semi_bimodal"]

_SCALE = 10**9
_NOISE_REACH = 64  # eight standard deviations


def _correlated() -> list[int]:
    """Uniform(0, 100) + Normal(0, 8), rounded and clipped."""
    noise = {
        shift: int((Decimal(-shift * shift) / 128).exp() * _SCALE)
        for shift in range(-_NOISE_REACH, _NOISE_REACH + 1)
    }
    weights = [0] * (TOP + 1)
    for centre in range(TOP + 1):
        share = 1 if centre in (0, TOP) else 2
        for shift, weight in noise.items():
            weights[min(max(centre + shift, 0), TOP)] += share * weight
    return weights


def _heavy_tailed() -> list[int]:
    """49 + 17 times Student's t with two degrees of freedom, rounded and clipped."""
    cuts = [(value + Decimal("0.5") - 49) / 17 for value in range(TOP)]
    below = [int((1 + t / (2 + t * t).sqrt()) / 2 * _SCALE) for t in cuts]
    return [high - low for low, high in pairwise([0, *below, _SCALE])]


_FAMILIES: dict[Family, tuple[int, Callable[[], list[int]]]] = {
    "correlated": (3, _correlated),
    "heavy_tailed": (3, _heavy_tailed),
    "uniform": (2, lambda: [1] * (TOP + 1)),
    "semi_bimodal": (2, lambda: [int(not 20 < value < 80) for value in range(TOP + 1)]),
}


@cache
def family_weights(family: Family) -> list[int]:
    with localcontext(Context(prec=28)):
        return _FAMILIES[family][1]()


def draw_value_and_cost(family: Family | Literal["mixed"], draws: Draws) -> tuple[int, int]:
    """Draw a value and a cost, again and again until the value is at least 3 above the cost."""
    if family == "mixed":
        shares = [share for share, _ in _FAMILIES.values()]
        family = list(_FAMILIES)[draws.private("family").weighted(shares)]
    stream, weights = draws.private("values"), family_weights(family)
    while True:
        value, cost = stream.weighted(weights), stream.weighted(weights)
        if value - cost >= MIN_GAP:
            return value, cost
