"""The Pareto set and the bargaining solutions of a list of outcomes, for any number of parties.

`utilities` has a row for each outcome and a column for each party, of integers or fractions.
Results are row numbers. Every comparison that decides one is exact.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount
from arena.core.mechanism import Analysis

Matrix = NDArray[Any] | Sequence[Sequence[Amount]]
Rows = NDArray[np.intp]

MOST_SAMPLED = 3000
MOST_LISTED = 100_000
_MOST_COMPARED_AT_ONCE = 2**22
_BLOCK = 256
_SAFE_IN_INT64 = 2**62
_NEARLY = 1e-9  # far above the rounding of the floats that shortlist rows


def as_matrix(utilities: Matrix) -> NDArray[Any]:
    """An array of int64 where differences cannot overflow, and of Python numbers otherwise."""
    matrix = np.asarray(utilities)
    if matrix.dtype.kind in "bi" and max(-int(matrix.min()), int(matrix.max())) < _SAFE_IN_INT64:
        return matrix.astype(np.int64, copy=False)
    return np.asarray(utilities, dtype=object)


def _comparable(matrix: NDArray[Any]) -> NDArray[Any]:
    """Machine integers in the same order, column by column."""
    if matrix.dtype != object:
        return matrix
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in matrix.T])


def _covers(better: NDArray[Any], worse: NDArray[Any]) -> NDArray[np.bool_]:
    """For each pair of rows, whether the first is at least as good for everyone."""
    covers = np.ones((len(better), len(worse)), dtype=bool)
    for party in range(better.shape[1]):
        covers &= better[:, party, None] >= np.ascontiguousarray(worse[:, party])
    return covers


def _undominated(matrix: NDArray[Any], order: Rows) -> Rows:
    """Of rows in an order in which none is beaten by a later one, those that none beats."""
    kept = []
    while len(order):
        size = max(1, min(_BLOCK, _MOST_COMPARED_AT_ONCE // len(order)))
        block, order = order[:size], order[size:]
        block = block[~np.triu(_covers(matrix[block], matrix[block]), 1).any(axis=0)]
        kept.append(block)
        order = order[~_covers(matrix[block], matrix[order]).any(axis=0)]
    return np.concatenate(kept)


def pareto_set(utilities: Matrix) -> Rows:
    """The first row of each distinct undominated point, from the best for party 0 down."""
    matrix = _comparable(as_matrix(utilities))
    order = np.lexsort(-matrix.T[::-1])
    if matrix.shape[1] == 2:
        second = matrix[order, 1]
        return order[np.concatenate(([True], second[1:] > np.maximum.accumulate(second)[:-1]))]
    # Rows that are good all round beat the most others, so they go first.
    shares = (matrix - matrix.min(axis=0)) / np.maximum(np.ptp(matrix, axis=0), 1)
    by_total = order[np.argsort(-shares.sum(axis=1)[order], kind="stable")]
    return order[np.isin(order, _undominated(matrix, by_total))]


def is_efficient(utilities: Matrix) -> NDArray[np.bool_]:
    """For each row, whether no other is as good for everyone and better for someone."""
    matrix = _comparable(as_matrix(utilities))
    _, point = np.unique(matrix, axis=0, return_inverse=True)
    return np.isin(point.ravel(), point.ravel()[pareto_set(matrix)])


def rational_rows(utilities: Matrix, reserved: Sequence[Amount]) -> Rows:
    """The rows that leave nobody below its reservation value."""
    matrix = as_matrix(utilities)
    floors = reserved if matrix.dtype == object else map(ceil, reserved)
    suits = [column >= floor for column, floor in zip(matrix.T, floors, strict=True)]
    return np.flatnonzero(np.all(suits, axis=0))


def _rough_gains(matrix: NDArray[Any], reserved: Sequence[Amount]) -> NDArray[np.float64]:
    """Subtracted exactly and then rounded, so that a small gain keeps its precision."""
    if matrix.dtype == object or any(abs(ceil(floor)) >= _SAFE_IN_INT64 for floor in reserved):
        return np.asarray(matrix - np.array(reserved, dtype=object), dtype=np.float64)
    whole = matrix - np.array([ceil(floor) for floor in reserved])
    return np.asarray(whole + np.array([float(ceil(floor) - floor) for floor in reserved]))


def _gains(point: NDArray[Any], reserved: Sequence[Amount]) -> list[Amount]:
    return [utility - floor for utility, floor in zip(point.tolist(), reserved, strict=True)]


def _best_rows(matrix: NDArray[Any], rows: Rows, merits: Sequence[Any]) -> Rows:
    most = max(merits)
    best = rows[[merit == most for merit in merits]]
    return best[pareto_set(matrix[best])]


def nash_points(utilities: Matrix, reserved: Sequence[Amount]) -> Rows:
    """The points of the Pareto set with the largest product of gains. None if none is rational."""
    matrix = as_matrix(utilities)
    rows = rational_rows(matrix, reserved)
    if not len(rows):
        return rows
    with np.errstate(divide="ignore"):
        logs = np.log(_rough_gains(matrix[rows], reserved)).sum(axis=1)
    rows = rows[logs >= logs.max() - _NEARLY]
    return _best_rows(matrix, rows, [prod(_gains(matrix[row], reserved)) for row in rows])


def kalai_smorodinsky_points(utilities: Matrix, reserved: Sequence[Amount]) -> Rows:
    """The points whose smallest share of a party's best rational gain is largest.

    Ties go to the next smallest share, and so on. A party that cannot gain does not count.
    """
    matrix = as_matrix(utilities)
    rows = rational_rows(matrix, reserved)
    if not len(rows):
        return rows
    ideal = _gains(matrix[rows].max(axis=0), reserved)
    gainers = [party for party, gain in enumerate(ideal) if gain]
    shares = _rough_gains(matrix[rows], reserved)[:, gainers] / [float(ideal[p]) for p in gainers]
    smallest = shares.min(axis=1, initial=1)
    rows = rows[smallest >= smallest.max() - _NEARLY]
    gains = (_gains(matrix[row], reserved) for row in rows)
    merits = [sorted(Fraction(each[party], ideal[party]) for party in gainers) for each in gains]
    return _best_rows(matrix, rows, merits)


def sampled_rows(count: int) -> Rows:
    """Every row, or a few thousand that are the same each time."""
    if count <= MOST_SAMPLED:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, MOST_SAMPLED, replace=False))


def describe(
    utilities: Matrix, reserved: Sequence[Amount], scales: Sequence[int] | None = None
) -> Analysis:
    """What `Mechanism.analyze` returns, for outcomes that can be listed.

    Each party's utilities and reservation value are reported divided by its `scale`.
    A frontier of more than MOST_LISTED points is counted in full, and listed at even steps.
    """
    matrix = as_matrix(utilities)
    units = np.array(scales or [1] * len(reserved), dtype=np.float64)

    def shown(points: Matrix) -> list[list[float]]:
        rows: list[list[float]] = (np.asarray(points, dtype=np.float64) / units).tolist()
        return rows

    frontier = matrix[pareto_set(matrix)]
    facts = {
        "outcomes": len(matrix),
        "pareto_size": len(frontier),
        "pareto_size_rational": len(rational_rows(frontier, reserved)),
        "reserved": shown([reserved])[0],
        "nash_utilities": shown(frontier[nash_points(frontier, reserved)]),
        "kalai_smorodinsky_utilities": shown(
            frontier[kalai_smorodinsky_points(frontier, reserved)]
        ),
    }
    listed = frontier[:: -(-len(frontier) // MOST_LISTED)]
    return Analysis(facts, shown(listed), shown(matrix[sampled_rows(len(matrix))]))
