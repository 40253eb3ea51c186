"""Solves sparse linear equations in exact arithmetic."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush

from arena.core.amounts import Amount

Terms = Mapping[int, Amount]
"""A coefficient for each variable, by its number."""


def evaluate(terms: Terms, values: Sequence[Amount]) -> Amount:
    return sum(factor * values[at] for at, factor in terms.items() if values[at])


def solve_equations(
    equations: Iterable[tuple[Terms, Amount]], guesses: Sequence[Amount]
) -> list[Amount]:
    """Gaussian elimination, shortest row first so that rows stay short.

    A variable that is left open keeps its guess. An equation that contradicts the others is
    passed over, so the caller must check the result.
    """
    rows, totals = [], []
    holders = defaultdict(set)
    for index, (terms, total) in enumerate(equations):
        rows.append({variable: factor for variable, factor in terms.items() if factor})
        totals.append(total)
        for variable in rows[index]:
            holders[variable].add(index)
    queue = [(len(row), index) for index, row in enumerate(rows)]
    heapify(queue)
    pivots: dict[int, tuple[int, Fraction]] = {}
    while queue:
        length, index = heappop(queue)
        row = rows[index]
        if index in pivots or length != len(row) or not row:
            continue
        for variable in row:
            holders[variable].remove(index)
        pivot = min(row, key=lambda variable: len(holders[variable]))
        divisor = Fraction(row.pop(pivot))
        pivots[index] = pivot, divisor
        for other in holders.pop(pivot):
            target = rows[other]
            ratio = target.pop(pivot) / divisor
            totals[other] -= ratio * totals[index]
            for variable, factor in row.items():
                target[variable] = target.get(variable, 0) - ratio * factor
                holders[variable].add(other)
                if not target[variable]:
                    del target[variable]
                    holders[variable].remove(other)
            heappush(queue, (len(target), other))
    values = list(guesses)
    for index, (pivot, divisor) in reversed(pivots.items()):
        values[pivot] = (totals[index] - evaluate(rows[index], values)) / divisor
    return values
