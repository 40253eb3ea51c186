"""Finds the Pareto frontier of additive preferences issue by issue, without listing every deal.

If a deal's choices on the first few issues are dominated, so is the deal. So only the undominated
partial sums go on to the next issue.
"""

from collections.abc import Sequence
from itertools import chain, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount
from arena.core.errors import InputError
from arena.core.mechanism import Analysis
from arena.economics import frontier
from arena.economics.bargaining.issues import Choices
from arena.economics.bargaining.preferences import Preferences
from arena.economics.frontier import MOST_SAMPLED, SAFE_IN_INT64, Rows, unbeaten

_DISTINCT = 10**10  # points that agree to ten places count once
_MOST_OUTCOMES_NAMED = 100


class TooLarge(InputError):
    """The error for a frontier that would take more work than the limit allows."""


def most_sums(parties: int) -> int:
    """The most sums that an analysis weighs. Among more parties, each costs more."""
    return {2: 5_000_000, 3: 1_000_000}.get(parties, 100_000)


class Merger:
    """Builds a frontier one issue at a time, and remembers the choices behind each point."""

    def __init__(self) -> None:
        self.points: NDArray[Any] = np.zeros((1, 1), dtype=np.int64)
        self._trail: list[tuple[Sequence[int], int, Rows]] = []

    def add(self, choices: Sequence[int], table: NDArray[Any]) -> None:
        """Add an issue. `table` has a row for each party, and a column for each of `choices`."""
        sums = (table[:, :, None] + self.points.T[:, None]).reshape(len(table), -1)
        kept = unbeaten(sums.T)
        self._trail.append((choices, len(self.points), kept))
        self.points = sums.take(kept, axis=1).T

    def keep(self, rows: Rows) -> None:
        choices, earlier, kept = self._trail.pop()
        self._trail.append((choices, earlier, kept[rows]))
        self.points = self.points[rows]

    def choices(self, row: int) -> Choices:
        """Return the choices that give one row of `points`."""
        found = []
        for choices, earlier, kept in reversed(self._trail):
            column, row = divmod(int(kept[row]), earlier)
            found.append(choices[column])
        return found[::-1]


def _contested(parties: Sequence[Preferences], issue: int) -> list[range]:
    """Return an issue's choices, skipping stretches of a range on which the parties agree."""
    size = parties[0].agenda.issues[issue].size
    if len(parties[0].corners[issue]) == size:
        return [range(size)]
    stretches = []
    for start, end in pairwise(sorted({at for party in parties for at in party.corners[issue]})):
        rises = [party.tables[issue][end] - party.tables[issue][start] for party in parties]
        stretches.append(range(start, end if min(rises) < 0 < max(rises) else start + 1))
    return [*stretches, range(size - 1, size)]


def _as_seen(merger: Merger, parties: Sequence[Preferences]) -> None:
    """Apply each party's cap, and drop points that only noise in the last places tells apart."""
    if not any(party.is_capped or party.scale > _DISTINCT for party in parties):
        return
    kind = merger.points.dtype  # left to itself, NumPy makes floats of integers near 2^63
    merger.points = np.minimum(merger.points, np.array([party.best for party in parties], kind))
    merger.keep(unbeaten(merger.points))
    grains = np.array([max(party.scale // _DISTINCT, 1) for party in parties], kind)
    merger.keep(np.sort(frontier.pareto_set((merger.points + grains // 2) // grains)))


def additive_frontier(parties: Sequence[Preferences], limit: int) -> Merger:
    """Build the frontier. Raise TooLarge first if it needs more than `limit` sums."""
    is_small = all(max(each.reach, -each.best) + each.scale < SAFE_IN_INT64 for each in parties)
    merger, weighed = Merger(), 0
    for issue in range(len(parties[0].tables)):
        stretches = _contested(parties, issue)
        weighed += len(merger.points) * sum(map(len, stretches))
        if weighed > limit:
            raise TooLarge(
                f"the frontier of these {parties[0].agenda.size:,} outcomes needs more than the "
                f"limit of {limit:,} sums for {len(parties)} parties; it can still be played"
            )
        choices = list(chain(*stretches))
        rows = [list(map(party.tables[issue].__getitem__, choices)) for party in parties]
        merger.add(choices, np.array(rows, dtype=np.int64 if is_small else object))
    _as_seen(merger, parties)
    return merger


def reserved_points(parties: Sequence[Preferences]) -> list[Amount]:
    return [party.reservation * party.scale for party in parties]


def _sample(parties: Sequence[Preferences]) -> list[list[float]]:
    sizes = [issue.size for issue in parties[0].agenda.issues]
    if parties[0].agenda.size <= MOST_SAMPLED:
        deals = list(product(*map(range, sizes)))
    else:
        deals = np.random.default_rng(0).integers(sizes, size=(MOST_SAMPLED, len(sizes))).tolist()
    return [[party.points(deal) / party.scale for party in parties] for deal in deals]


def analyze_additive(parties: Sequence[Preferences], rounds: int) -> Analysis:
    """Analyze undiscounted scores. The fact `discount` is the last round's multiplier."""
    agenda, reserved = parties[0].agenda, reserved_points(parties)
    merger = additive_frontier(parties, most_sums(len(parties)))
    found = frontier.describe(merger.points, reserved, [party.scale for party in parties])

    def deals(rows: Rows) -> list[list[int | str]]:
        named = rows[:_MOST_OUTCOMES_NAMED].tolist()
        return [list(agenda.deal(merger.choices(row)).values()) for row in named]

    nash, kalai = frontier.solutions(merger.points, reserved)
    facts = {"issues": agenda.names, **found.facts} | {
        "outcomes": agenda.size,
        "nash_outcomes": deals(nash),
        "kalai_smorodinsky_outcomes": deals(kalai),
        "discount": [float(party.decay(rounds, rounds)) for party in parties],
    }
    return Analysis(facts, found.frontier, _sample(parties))
