"""Finds the Pareto set and the bargaining solutions of a list of outcomes.

`utilities` has a row for each outcome and a column for each party, of integers or fractions.
Results are row numbers. Every comparison that decides one is exact.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, prod
from operator import sub
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount
from arena.core.mechanism import Analysis

Utilities = NDArray[Any] | Sequence[Sequence[Amount]]
Rows = NDArray[np.intp]

MOST_SAMPLED = 3000
MOST_LISTED = 100_000
_MOST_COMPARED_AT_ONCE = 2**27
_BLOCK = 2048
SAFE_IN_INT64 = 2**62
_NEARLY = 1e-9  # far above the rounding of the floats that shortlist rows


def as_matrix(utilities: Utilities) -> NDArray[Any]:
    """An array of int64 where differences cannot overflow, and of Python numbers otherwise."""
    matrix = np.asarray(utilities)
    if matrix.dtype.kind in "bi" and max(-int(matrix.min()), int(matrix.max())) < SAFE_IN_INT64:
        return matrix.astype(np.int64, copy=False)
    return np.asarray(utilities, dtype=object)


def _comparable(matrix: NDArray[Any]) -> NDArray[Any]:
    """Machine integers in the same order, column by column."""
    if matrix.dtype != object:
        return matrix
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in matrix.T])


def _times_covered(better: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """For each row, how many of `better` are at least as good for everyone.

    For one party, those are the first few in its order. Such sets are kept as bits.
    """
    words = -(-len(better) // 64)
    covering = np.full((len(rows), words), ~np.uint64(0))
    for party in range(better.shape[1]):
        order = np.argsort(-better[:, party])
        bits = np.zeros((len(better) + 1, words), dtype=np.uint64)
        bits[np.arange(len(better)) + 1, order // 64] = 1 << (order % 64).astype(np.uint64)
        as_good = np.searchsorted(-better[order, party], -rows[:, party], side="right")
        covering &= np.bitwise_or.accumulate(bits).take(as_good, axis=0)
    return np.asarray(np.bitwise_count(covering).sum(axis=1))


def _undominated(matrix: NDArray[Any], order: Rows) -> Rows:
    """Return the undominated rows. They must be distinct, and none dominated by a later one."""
    kept = []
    while len(order):
        size = max(64, min(_BLOCK, _MOST_COMPARED_AT_ONCE // len(order)))
        times = _times_covered(matrix[order[:size]], matrix[order])
        kept.append(order[:size][times[:size] == 1])  # by itself
        order = order[size:][times[size:] == 0]
    return np.concatenate(kept)


def _undominated_of_three(matrix: NDArray[Any], order: Rows) -> Rows:
    """Return the undominated rows for three parties, by a sweep from party 0's best."""
    seconds: list[int] = []  # rising
    thirds: list[int] = []  # negated, and so rising too
    kept = []
    for row, second, third in zip(
        order.tolist(), matrix[order, 1].tolist(), (-matrix[order, 2]).tolist(), strict=True
    ):
        step = bisect_left(seconds, second)
        if step == len(seconds) or thirds[step] > third:
            beaten = slice(bisect_left(thirds, third), bisect_right(seconds, second, step))
            seconds[beaten], thirds[beaten] = (second,), (third,)
            kept.append(row)
    return np.array(kept)


def unbeaten(matrix: NDArray[Any]) -> Rows:
    """Return the Pareto set, like `pareto_set`, of a matrix that `as_matrix` has converted."""
    matrix = _comparable(matrix)
    order = np.lexsort(-matrix.T[::-1])
    if matrix.shape[1] == 2:
        record = np.maximum.accumulate(matrix[:, 1].take(order))
        is_record = np.empty(len(order), dtype=bool)
        is_record[0], is_record[1:] = True, record[1:] != record[:-1]
        return order[is_record]
    if matrix.shape[1] == 3:
        return _undominated_of_three(matrix, order)
    order = order[np.concatenate(([True], np.diff(matrix[order], axis=0).any(axis=1)))]
    # Rows that are good all round beat the most others, so they go first.
    shares = (matrix - matrix.min(axis=0)) / np.maximum(np.ptp(matrix, axis=0), 1)
    by_total = order[np.argsort(-shares.sum(axis=1)[order], kind="stable")]
    return order[np.isin(order, _undominated(matrix, by_total))]


def pareto_set(utilities: Utilities) -> Rows:
    """The first row of each distinct undominated point, from the best for party 0 down."""
    return unbeaten(as_matrix(utilities))


def is_efficient(utilities: Utilities) -> NDArray[np.bool_]:
    """For each row, whether no other is as good for everyone and better for someone."""
    matrix = _comparable(as_matrix(utilities))
    _, point = np.unique(matrix, axis=0, return_inverse=True)
    return np.isin(point.ravel(), point.ravel()[pareto_set(matrix)])


class _Gains:
    """Each party's gain over its reservation value, in the rows where nobody loses."""

    def __init__(self, matrix: NDArray[Any], reserved: Sequence[Amount]) -> None:
        self._matrix, self._reserved = matrix, reserved
        # Subtracted exactly and then rounded, so that a small gain keeps its precision.
        floors = [ceil(floor) for floor in reserved]
        if matrix.dtype == object or max(-min(floors), *floors) >= SAFE_IN_INT64:
            whole, rest = matrix - np.array(reserved, dtype=object), [0.0] * len(floors)
        else:
            whole, rest = matrix - floors, list(map(float, map(sub, floors, reserved)))
        self.rows: Rows = (whole.min(axis=1) >= 0).nonzero()[0]
        self._whole = whole.take(self.rows, axis=0)
        self._rough = self._whole.astype(np.float64) + rest

    def _exact(self, row: int) -> list[Amount]:
        return list(map(sub, self._matrix[row].tolist(), self._reserved))

    def _best(self, rough: NDArray[np.float64], merit: Callable[[list[Amount]], Any]) -> Rows:
        rows: Rows = self.rows[rough >= rough.max() - _NEARLY]
        if len(rows) == 1:
            return rows
        merits = [merit(self._exact(row)) for row in rows]
        most = max(merits)
        rows = rows[[each == most for each in merits]]
        return rows[unbeaten(self._matrix[rows])]

    def nash(self) -> Rows:
        if not len(self.rows):
            return self.rows
        with np.errstate(divide="ignore"):
            return self._best(np.log(self._rough).sum(axis=1), prod)

    def kalai_smorodinsky(self) -> Rows:
        """The points whose smallest share of a party's best rational gain is largest.

        Ties go to the next smallest share, and so on. A party that cannot gain does not count.
        """
        if not len(self.rows):
            return self.rows
        bests = self.rows[self._whole.argmax(axis=0)]
        ideal = [self._exact(row)[party] for party, row in enumerate(bests)]

        def shares(gains: list[Amount]) -> list[Fraction]:
            return sorted(Fraction(g, most) for g, most in zip(gains, ideal, strict=True) if most)

        gainers = [party for party, most in enumerate(ideal) if most]
        rough = self._rough.take(gainers, axis=1) / [float(ideal[party]) for party in gainers]
        return self._best(rough.min(axis=1, initial=1), shares)


def nash_points(utilities: Utilities, reserved: Sequence[Amount]) -> Rows:
    """Return the rows with the largest product of gains, or none if every row has a loser."""
    return _Gains(as_matrix(utilities), reserved).nash()


def solutions(matrix: NDArray[Any], reserved: Sequence[Amount]) -> tuple[Rows, Rows]:
    """The Nash and the Kalai-Smorodinsky points, of what `as_matrix` gave."""
    gains = _Gains(matrix, reserved)
    return gains.nash(), gains.kalai_smorodinsky()


def sampled_rows(count: int) -> Rows:
    """Every row, or a few thousand that are the same each time."""
    if count <= MOST_SAMPLED:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, MOST_SAMPLED, replace=False))


def describe(
    utilities: Utilities, reserved: Sequence[Amount], scales: Sequence[int] | None = None
) -> Analysis:
    """Describe a list of outcomes, as `Mechanism.analyze` must.

    A frontier of more than 100,000 points is counted in full, and listed at even steps.

    Args:
        utilities: A row for each outcome and a column for each party, of integers or fractions.
        reserved: Each party's utility if there is no deal.
        scales: For each party, a number by which its utilities are divided when reported.

    Returns:
        The Pareto frontier, a sample of the outcomes, and the Nash and Kalai-Smorodinsky points.
    """
    matrix = as_matrix(utilities)
    units = np.array(scales or [1] * len(reserved), dtype=np.float64)

    def shown(points: Utilities) -> list[list[float]]:
        rows: list[list[float]] = (np.asarray(points, dtype=np.float64) / units).tolist()
        return rows

    frontier = matrix[pareto_set(matrix)]
    gains = _Gains(frontier, reserved)
    facts = {
        "outcomes": len(matrix),
        "pareto_size": len(frontier),
        "pareto_size_rational": len(gains.rows),
        "reserved": shown([reserved])[0],
        "nash_utilities": shown(frontier[gains.nash()]),
        "kalai_smorodinsky_utilities": shown(frontier[gains.kalai_smorodinsky()]),
    }
    listed = frontier[:: -(-len(frontier) // MOST_LISTED)]
    return Analysis(facts, shown(listed), shown(matrix[sampled_rows(len(matrix))]))
