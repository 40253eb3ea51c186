"""The deals that a seat considers when its values are a formula, or when it has a mandate.

In neither case can deals be built issue by issue. So the seat scores an even grid of deals, and
adds those on the way to the best one that it can find.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, product
from math import prod
from typing import TYPE_CHECKING

from arena.core.draws import Stream
from arena.economics.bargaining.limits import Limits, Undecided

if TYPE_CHECKING:
    from arena.economics.bargaining.formula_preferences import AnyPreferences

Deal = tuple[int, ...]

_MOST_ON_GRID = 2000
_MOST_CLIMBED = 2000
_STEPS_AT_FULL_SIZE = 40  # with longer formulas, fewer deals are tried


def _grid(sizes: Sequence[int], most: int) -> Iterator[Deal]:
    """Evenly spaced deals with both ends of each issue, or random ones if those are too many."""
    counts = [min(size, 2) for size in sizes]
    if prod(counts) > most:
        chance = Stream(bytes(32), "shortlist")
        return (tuple(chance.integer(0, size - 1) for size in sizes) for _ in range(most))
    while unfilled := [n for n, size in enumerate(sizes) if counts[n] < size]:
        fewest = min(unfilled, key=counts.__getitem__)
        if prod(counts) // counts[fewest] * (counts[fewest] + 1) > most:
            break
        counts[fewest] += 1
    return product(
        *(
            [step * (size - 1) // max(count - 1, 1) for step in range(count)]
            for size, count in zip(sizes, counts, strict=True)
        )
    )


class Shortlist:
    """A few thousand deals within the seat's mandate, from its worst acceptable one to its best."""

    def __init__(self, own: "AnyPreferences", limits: Limits, steps: int = 0) -> None:
        """`steps` is the work of scoring one deal by a formula."""
        self.agenda, self._own, self._limits = own.agenda, own, limits
        self.reservation_points, self.decay = self._own.reservation_points, self._own.decay
        self._sizes = [issue.size for issue in self.agenda.issues]
        self._tried: dict[Deal, int] = {}
        slowness = 1 + steps // _STEPS_AT_FULL_SIZE
        for deal in _grid(self._sizes, _MOST_ON_GRID // slowness):
            self.points(deal)
        with suppress(Undecided):
            if (allowed := self._limits.some_deal()) is not None:
                self.points(allowed)
        self._climb(len(self._tried) + _MOST_CLIMBED // slowness)
        allowed_deals = (deal for deal in self._tried if not self._limits.broken_by(deal))
        ranked = sorted((self._tried[deal], deal) for deal in allowed_deals)
        self.worst, self.best = (ranked[0][0], ranked[-1][0]) if ranked else (self._barred,) * 2
        self._ranked = ranked[bisect_left(ranked, (self.reservation_points,)) :]
        self.deals = [deal for _, deal in self._ranked]

    @property
    def _barred(self) -> int:
        return self.reservation_points - 10**200

    def points(self, choices: Sequence[int]) -> int:
        """What a deal is worth to the seat. One beyond its mandate is far worse than no deal."""
        deal = tuple(choices)
        if deal not in self._tried:
            is_barred = self._limits.broken_by(deal)
            self._tried[deal] = self._barred if is_barred else self._own.points(deal)
        return self._tried[deal]

    def _neighbours(self, deal: Deal, halvings: int) -> Iterator[Deal]:
        """The deals one stride away on one issue, and then on two, which can follow a limit."""
        for count in (1, 2):
            for issues in combinations(range(len(deal)), count):
                for signs in product((1, -1), repeat=count):
                    moved = list(deal)
                    for issue, sign in zip(issues, signs, strict=True):
                        last = self._sizes[issue] - 1
                        moved[issue] = min(
                            max(deal[issue] + sign * max(last >> halvings, 1), 0), last
                        )
                    yield tuple(moved)

    def _climb(self, most_tried: int) -> None:
        """Search for better deals around the best so far, in ever shorter strides."""
        best, halvings = max(self._tried, key=self._tried.__getitem__), 0
        while halvings < max(self._sizes).bit_length():
            for deal in self._neighbours(best, halvings):
                if len(self._tried) >= most_tried:
                    return
                if self.points(deal) > self._tried[best]:
                    best = deal
                    break
            else:
                halvings += 1

    def least_worth(self, points: int) -> Deal:
        """The deal that gives least among those that give `points` or more."""
        return self.deals[bisect_left(self._ranked, (points,))]
