"""Utilities from comparisons: a Bradley-Terry model with a weight for each option and for no deal.

It minimises the negative log-likelihood plus 0.1 times the sum of squared weights, by Nesterov's
method. Every step is in fixed-point integers, so that every machine finds the same weights.
"""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from math import isqrt
from operator import add

import numpy as np
from numpy.typing import NDArray

from arena_mechanisms.mediation.comparisons import Draft, Observation
from arena_mechanisms.mediation.drafting import Utility

UNIT = 10_000
"""Fitted utilities are whole numbers, of which this many make one unit of log-odds."""

_ONE = 2**30
_TABLE_STEP = _ONE // 64
_TABLE_END = 20 * _ONE
_PENALTY_DIVISOR = 5  # the slope of 0.1 w^2 is w / 5
_STEPS_PER_ROOT = 16  # the error shrinks by about e in every `root` steps

Integers = NDArray[np.int64]


@cache
def _logistic_table() -> Integers:
    with localcontext(Context(prec=20)):  # decimal's exp is correctly rounded
        margins = (Decimal(at) / _ONE for at in range(0, _TABLE_END + 2 * _TABLE_STEP, _TABLE_STEP))
        return np.array([int(_ONE / (1 + (-margin).exp())) for margin in margins], dtype=np.int64)


def _logistic(margins: Integers) -> Integers:
    table = _logistic_table()
    row, past = np.divmod(np.minimum(np.abs(margins), _TABLE_END), _TABLE_STEP)
    above = table[row] + (table[row + 1] - table[row]) * past // _TABLE_STEP
    chances: Integers = np.where(margins < 0, _ONE - above, above)
    return chances


def _minimum(cells: Integers, signs: Integers, wins: Integers, count: int) -> Integers:
    """Find the weights that minimise the penalised loss.

    Each observation's margin is the sum of its row of `signs`, times the weights at `cells`.
    """

    def gathered(by_row: Integers, factors: Integers) -> Integers:
        totals = np.zeros(count, dtype=np.int64)
        np.add.at(totals, cells.ravel(), (factors * by_row[:, None]).ravel())
        return totals

    # Gershgorin's bound on the curvature, as the logistic's slope is at most 1/4.
    curvature = int(gathered(np.abs(signs).sum(axis=1), np.abs(signs)).max()) // 4 + 2
    root = isqrt(curvature * _PENALTY_DIVISOR) + 1
    weights = ahead = np.zeros(count, dtype=np.int64)
    for _ in range(_STEPS_PER_ROOT * root):
        errors = _logistic((ahead[cells] * signs).sum(axis=1)) - wins
        moved = ahead - (gathered(errors, signs) + ahead // _PENALTY_DIVISOR) // curvature
        weights, ahead = moved, moved + (moved - weights) * (root - 1) // (root + 1)
    return weights


def fit(sizes: Sequence[int], observations: Sequence[Observation]) -> Utility:
    """Return the utility that best explains a party's answers. Do not change it."""
    return _fit(tuple(sizes), tuple(observations))


@lru_cache(maxsize=16)  # the verifier's search often repeats the answers of the match
def _fit(sizes: tuple[int, ...], observations: tuple[Observation, ...]) -> Utility:
    starts = [0, *accumulate(sizes)]
    no_deal = starts[-1]

    def cells_of(outcome: Draft | None) -> list[int]:
        return [no_deal] if outcome is None else list(map(add, starts, outcome))

    cells = np.zeros((len(observations), 2 * len(sizes)), dtype=np.int64)
    signs = np.zeros_like(cells)
    for row, ((first, second), _) in enumerate(observations):
        won, lost = set(cells_of(first)), set(cells_of(second))
        for column, cell in enumerate(sorted(won ^ lost)):
            cells[row, column], signs[row, column] = cell, 1 if cell in won else -1
    wins = np.array([int(win * _ONE) for _, win in observations], dtype=np.int64)
    weights = ((_minimum(cells, signs, wins, no_deal + 1) * UNIT + _ONE // 2) // _ONE).tolist()
    return Utility([weights[start:end] for start, end in pairwise(starts)], weights[no_deal])
