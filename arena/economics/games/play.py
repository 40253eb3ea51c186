"""Analyzes one play of a two-seat game, to find who could have done better."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.economics.games.stage import (
    SEATS,
    Alternative,
    Pair,
    Path,
    StageGame,
    dominates,
    frontier,
)

BUDGET = 200_000
"""Totals that the search for a Pareto improvement may try."""


class StageDeviation(NamedTuple):
    """A more profitable action that a seat could have taken in one round."""

    seat: int
    round: int
    """Counted from 1."""
    path: Path
    """What was played in that round."""
    alternative: Alternative
    gain: Amount


class Improvement(NamedTuple):
    """The result of a search for totals that dominate those of a play."""

    better: Pair | None
    is_settled: bool = True


def sure(alternative: Alternative) -> Amount:
    return alternative.sure


def expected(alternative: Alternative) -> Amount:
    return alternative.expected


Worth = Callable[[Alternative], Amount]


class StagePlay:
    """One play of a stage game, over one round or several."""

    def __init__(self, stage: StageGame, paths: Sequence[Path]) -> None:
        self.stage, self.paths, self.counts = stage, paths, Counter(paths)
        first, second = (
            sum(count * stage.payoffs[path][seat] for path, count in self.counts.items())
            for seat in SEATS
        )
        self.totals: Pair = first, second

    def _best(self, seat: int, worth: Worth) -> dict[Path, Alternative | None]:
        alternatives = self.stage.alternatives
        return {
            path: max(alternatives(path, seat), key=worth, default=None) for path in self.counts
        }

    def regret(self, seat: int) -> Amount:
        """What the seat's best alternatives would have added, each round taken alone."""
        return sum(
            self.counts[path] * max(expected(best) - self.stage.payoffs[path][seat], 0)
            for path, best in self._best(seat, expected).items()
            if best
        )

    def deviation(self, seat: int, worth: Worth, afterwards: Amount) -> StageDeviation | None:
        """Return the seat's most profitable deviation, if later rounds each pay `afterwards`."""
        best, found = self._best(seat, worth), None
        rest: Amount = 0
        for later, path in enumerate(reversed(self.paths)):
            rest += self.stage.payoffs[path][seat]
            if alternative := best[path]:
                gain = worth(alternative) + later * afterwards - rest
                if gain > (found.gain if found else 0):
                    found = StageDeviation(seat, len(self.paths) - later, path, alternative, gain)
        return found

    def best_deviation(self, worth: Worth, afterwards: Sequence[Amount]) -> StageDeviation | None:
        found = filter(None, (self.deviation(seat, worth, afterwards[seat]) for seat in SEATS))
        return max(found, key=lambda deviation: deviation.gain, default=None)

    def improvement(self) -> Improvement:
        """Search for better totals, which may exist even if every round is Pareto optimal."""
        best, rounds = frontier(self.stage.payoffs.values()), len(self.paths)
        optimal, (first, second) = set(best), self.totals
        for pair in (self.stage.payoffs[path] for path in self.counts):
            if pair not in optimal:
                swap = next(each for each in best if dominates(each, pair))
                return Improvement((first - pair[0] + swap[0], second - pair[1] + swap[1]))
        if rounds == 1 or len(best) == 1:
            return Improvement(None)
        near, far = next(edge for edge in pairwise(_hull(best)) if rounds * edge[1][0] <= first)
        if not _turn(_times(rounds, near), _times(rounds, far), self.totals):
            return Improvement(None)
        count = -((rounds * far[0] - first) // (near[0] - far[0]))
        blend = _plus(_times(count, near), _times(rounds - count, far))
        if dominates(blend, self.totals):
            return Improvement(blend)
        return _search(best, rounds, self.totals)


def _times(count: int, pair: Pair) -> Pair:
    return count * pair[0], count * pair[1]


def _plus(one: Pair, other: Pair) -> Pair:
    return one[0] + other[0], one[1] + other[1]


def _turn(a: Pair, b: Pair, c: Pair) -> Amount:
    """Positive if the way from a through b to c bends left, and 0 if it is straight."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _hull(best: Sequence[Pair]) -> list[Pair]:
    """The corners of a frontier's convex hull. No average of rounds lies beyond its edges."""
    corners: list[Pair] = []
    for pair in best:
        while len(corners) > 1 and _turn(corners[-2], corners[-1], pair) <= 0:
            corners.pop()
        corners.append(pair)
    return corners


def _search(best: Sequence[Pair], rounds: int, totals: Pair) -> Improvement:
    reached, spent = list(best), 0
    for _ in range(rounds - 1):
        spent += len(reached) * len(best)
        if spent > BUDGET:
            return Improvement(None, is_settled=False)
        reached = frontier(_plus(total, pair) for total in reached for pair in best)
    return Improvement(next((each for each in reached if dominates(each, totals)), None))
