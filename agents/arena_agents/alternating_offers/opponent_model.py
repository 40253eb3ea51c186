"""What the other seats want, guessed from how often they ask for each choice."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arena.economics.bargaining.additive import Merger
from arena.economics.bargaining.issues import Choices, RangeIssue
from arena.economics.bargaining.preferences import Preferences
from arena.economics.frontier import unbeaten
from arena_agents.alternating_offers.ladder import considered, thinned

_PRIOR = 0.2  # the weight, beside 1 for a first offer, of the guess that they want the opposite
_MOST_POINTS = 256
_GRAINS = 2**24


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
            if isinstance(issue, RangeIssue):
                wants += (1 - abs(np.array(choices) - asked) / (issue.size - 1)) / nth
            else:
                wants[asked] += 1 / nth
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
            self._frontier = Frontier(self._own, merger)
        return self._frontier


class Frontier:
    """Guessed efficient deals, from the best for this seat down."""

    def __init__(self, own: Preferences, merger: Merger) -> None:
        self._own, self._merger = own, merger

    def _points(self, row: int) -> int:
        return self._own.points(self._merger.choices(row))

    def kindest(self, at_least: int) -> Choices | None:
        """The best deal for the others among those worth this many points."""
        rows: Sequence[int] = range(len(self._merger.points))
        enough = bisect_right(rows, -at_least, key=lambda row: -self._points(row))
        return self._merger.choices(enough - 1) if enough else None

    def nash(self, floor: int) -> int:
        """This seat's points at the guessed Nash point."""
        own, (gains, theirs) = self._own, self._merger.points.T
        reserved = (floor - own.worst) * _GRAINS // max(own.best - own.worst, 1)
        return self._points(int(((gains - reserved) * theirs).argmax()))
