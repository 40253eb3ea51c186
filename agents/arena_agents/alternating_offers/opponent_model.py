"""What the other seats want, guessed from how often they ask for each choice."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from arena.economics.bargaining.additive import Merger
from arena.economics.bargaining.issues import Choices, DateIssue, Issue, RangeIssue
from arena.economics.bargaining.preferences import Preferences
from arena.economics.bargaining.shortlist import Shortlist
from arena.economics.frontier import unbeaten
from arena_agents.alternating_offers.ladder import considered, thinned

_PRIOR = 0.2  # the weight, beside 1 for a first offer, of the guess that they want the opposite
_MOST_POINTS = 256
_GRAINS = 2**24


def _nearness(issue: Issue, choices: NDArray[np.int64], asked: int) -> NDArray[np.float64]:
    """How much asking for one choice says that each of `choices` is wanted, from 0 to 1."""
    if isinstance(issue, RangeIssue | DateIssue):
        return np.asarray(1 - abs(choices - asked) / (issue.size - 1))
    return np.asarray(choices == asked, dtype=np.float64)


class FrequencyModel:
    """Guesses the other seats' preferences from how often they ask for each choice.

    A seat's n-th different deal counts 1/n, since its first are nearest to its best. An issue on
    which it keeps asking for one choice thus comes to weigh more than the others.
    """

    def __init__(self, own: Preferences) -> None:
        self._own = own
        self._choices = [considered(own, number) for number in range(len(own.tables))]
        spread = max(own.best - own.worst, 1)
        self._gains: list[NDArray[np.int64]] = []
        for table, choices in zip(own.tables, self._choices, strict=True):
            points = [table[choice] for choice in choices]
            least = min(points)
            shares = (min(each - least, spread) * _GRAINS // spread for each in points)
            self._gains.append(np.fromiter(shares, dtype=np.int64))
        self._wants = [_PRIOR * (1 - gains / max(gains.max(), 1)) for gains in self._gains]
        self._frontier: Frontier | None = None

    def observe(self, deal: Choices, nth: int) -> None:
        for issue, choices, wants, asked in zip(
            self._own.agenda.issues, self._choices, self._wants, deal, strict=True
        ):
            wants += _nearness(issue, np.array(choices), asked) / nth
        self._frontier = None

    def frontier(self) -> "Frontier":
        """The deals that nothing beats for both this seat and, by the guess, the others."""
        if self._frontier is None:
            total = sum(np.ptp(wants) for wants in self._wants) or 1
            merger = Merger()
            for choices, gains, wants in zip(self._choices, self._gains, self._wants, strict=True):
                theirs = ((wants - wants.min()) * _GRAINS / total).astype(np.int64)
                table = np.array([gains, theirs])
                best = unbeaten(table.T).tolist()
                merger.add([choices[column] for column in best], table[:, best])
                if len(merger.points) > _MOST_POINTS:
                    merger.keep(np.array(thinned(range(len(merger.points)), _MOST_POINTS)))
            self._frontier = Frontier(self._own, merger.points, merger.choices)
        return self._frontier


class ShortlistModel:
    """Makes the same guess as `FrequencyModel`, for each deal of a shortlist."""

    def __init__(self, own: Shortlist) -> None:
        self._own, self._deals = own, np.array(own.deals)
        spread = max(own.best - own.worst, 1)
        gains = [(own.points(deal) - own.worst) * _GRAINS // spread for deal in own.deals]
        self._gains = np.array(gains, dtype=np.int64)
        self._wants = _PRIOR * len(own.agenda.issues) * (1 - self._gains / _GRAINS)

    def observe(self, deal: Choices, nth: int) -> None:
        for issue, choices, asked in zip(self._own.agenda.issues, self._deals.T, deal, strict=True):
            self._wants += _nearness(issue, choices, asked) / nth

    def frontier(self) -> "Frontier":
        theirs = (self._wants - self._wants.min()) * _GRAINS / (np.ptp(self._wants) or 1)
        points = np.column_stack([self._gains, theirs.astype(np.int64)])
        rows = unbeaten(points)
        return Frontier(self._own, points[rows], lambda row: self._own.deals[rows[row]])


class Frontier:
    """Guessed efficient deals, from the best for this seat down."""

    def __init__(
        self,
        own: Preferences | Shortlist,
        guessed: NDArray[np.int64],
        deal_at: Callable[[int], Choices],
    ) -> None:
        self._own, self._guessed, self._deal_at = own, guessed, deal_at

    def _points(self, row: int) -> int:
        return self._own.points(self._deal_at(row))

    def kindest(self, at_least: int) -> Choices | None:
        """The best deal for the others among those worth this many points."""
        rows: Sequence[int] = range(len(self._guessed))
        enough = bisect_right(rows, -at_least, key=lambda row: -self._points(row))
        return self._deal_at(enough - 1) if enough else None

    def nash(self, floor: int) -> int:
        """This seat's points at the guessed Nash point."""
        own, (gains, theirs) = self._own, self._guessed.T
        reserved = (floor - own.worst) * _GRAINS // max(own.best - own.worst, 1)
        return self._points(int(((gains - reserved) * theirs).argmax()))
