"""Moving thresholds, one at a time, until a wanted number of deals is feasible."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from arena import InputError
from arena_mechanisms.stakeholders.sheets import Sheet
from arena_mechanisms.stakeholders.space import Scores, all_scores, require_at_most
from arena_mechanisms.stakeholders.voting import Voting

MOST_TUNED = 100_000
_MOST_TRIALS = 1500
_MOST_SCORES_COMPARED = 150_000_000


class Tuning(NamedTuple):
    """One set of thresholds, and how many deals it makes feasible."""

    thresholds: tuple[int, ...]
    feasible: int
    has_unanimous: bool


class Tuner:
    """Searches for thresholds.

    It uses only integers, so that it finds the same on every machine.
    """

    def __init__(self, scores: Scores, voting: Voting, wanted: int) -> None:
        self._scores, self._voting, self._wanted = scores, voting, wanted
        self._tried: dict[tuple[int, ...], Tuning] = {}
        self._budget = min(_MOST_TRIALS, _MOST_SCORES_COMPARED // (len(scores) * len(scores[0])))
        self._levels = [self._thresholds_that_matter(seat) for seat in range(len(scores))]

    def _thresholds_that_matter(self, seat: int) -> list[int]:
        reached = np.unique(self._scores[seat])
        if seat == self._voting.proposer:
            reached = np.union1d(reached, reached + self._voting.bonus)
        levels = np.append(reached, reached[-1] + 1) - self._voting.margin(seat)
        return [level for level in levels.tolist() if level >= 0]

    def _trial(self, thresholds: tuple[int, ...]) -> Tuning:
        if thresholds not in self._tried:
            vote = self._voting.count(self._scores, thresholds)
            feasible = int(np.count_nonzero(vote.feasible))
            self._tried[thresholds] = Tuning(thresholds, feasible, bool(vote.unanimous.any()))
        return self._tried[thresholds]

    def _miss(self, trial: Tuning) -> int:
        return abs(trial.feasible - self._wanted)

    def _shifted_together(self, start: tuple[int, ...]) -> Tuning:
        """The most that every threshold can move by, short of passing the wanted count."""
        sign = 1 if self._trial(start).feasible > self._wanted else -1

        def shifted(by: int) -> Tuning:
            return self._trial(tuple(max(threshold + sign * by, 0) for threshold in start))

        low, high = 0, max(*start, *(levels[-1] for levels in self._levels)) + 1
        while high - low > 1:
            middle = (low + high) // 2
            falls_short = sign * (shifted(middle).feasible - self._wanted) > 0
            low, high = (middle, high) if falls_short else (low, middle)
        return shifted(low)

    def _neighbours(self, trial: Tuning) -> Iterator[tuple[int, ...]]:
        for seat, (now, levels) in enumerate(zip(trial.thresholds, self._levels, strict=True)):
            at = bisect_left(levels, now)
            for level in (*levels[max(at - 1, 0) : at], *levels[at + 1 : at + 2]):
                yield (*trial.thresholds[:seat], level, *trial.thresholds[seat + 1 :])

    def tune(self, start: Sequence[int]) -> Tuning:
        """Return the thresholds nearest to the wanted count.

        Those with a unanimous deal are tried first.
        """
        best = self._trial(tuple(start))
        if not self._miss(best):
            return best
        first = self._shifted_together(best.thresholds)
        queue, seen = [(0, 0, first)], {first.thresholds}
        while queue and self._miss(best) and len(seen) < self._budget:
            *_, trial = heappop(queue)
            best = min(best, trial, key=self._miss)
            for thresholds in self._neighbours(trial):
                if thresholds not in seen:
                    seen.add(thresholds)
                    near = self._trial(thresholds)
                    heappush(queue, (self._miss(near) + (not near.has_unanimous), len(seen), near))
        return best


def with_thresholds(sheets: Sequence[Sheet], thresholds: Sequence[int]) -> list[Sheet]:
    pairs = zip(sheets, thresholds, strict=True)
    return [replace(sheet, threshold=threshold) for sheet, threshold in pairs]


def tuned(sheets: Sequence[Sheet], voting: Voting, wanted: int) -> list[Sheet]:
    """The same tables with exactly `wanted` feasible deals, or else an InputError."""
    require_at_most(MOST_TUNED, sheets, "tuning")
    found = Tuner(all_scores(sheets), voting, wanted).tune([sheet.threshold for sheet in sheets])
    if found.feasible != wanted:
        raise InputError(
            f"no thresholds were found that make {wanted} deals feasible; "
            f"the nearest count is {found.feasible}"
        )
    return with_thresholds(sheets, found.thresholds)
