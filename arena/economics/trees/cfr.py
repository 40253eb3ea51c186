"""CFR+ (Tammelin 2014), which approaches an equilibrium by repeatedly reducing regrets.

Its average strategy converges in games of two seats with a constant sum. In other games it may
not, and the latest strategy is often better, so both are measured and the best so far is kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arena.economics.trees.builder import Progress
from arena.economics.trees.sequence_form import Floats, SeatSequences, SequenceForm

_RARE = 0.01
"""An action that is played less often is dropped from one of the strategies that are measured."""


class CfrResult(NamedTuple):
    """The strategies with the lowest NashConv that a run of CFR+ met."""

    strategies: list[Floats]
    iterations: int


def _without_rare_actions(seat: SeatSequences, strategy: Floats) -> Floats:
    likeliest = np.repeat(np.maximum.reduceat(strategy, seat.starts), seat.sizes)
    return seat.strategy_from(np.where(strategy < _RARE * likeliest, 0, strategy))


def _candidates(
    form: SequenceForm, latest: list[Floats], totals: list[Floats]
) -> Iterator[list[Floats]]:
    average = list(map(SeatSequences.strategy_from, form.seats, totals))
    yield list(map(_without_rare_actions, form.seats, average))
    yield list(latest)
    yield average


def run_cfr(
    form: SequenceForm, target: float, most_iterations: int, progress: Progress | None = None
) -> CfrResult:
    """Iterate until the NashConv is at most `target`, or the iterations are used up."""
    regrets = [np.zeros(seat.count) for seat in form.seats]
    totals = [np.zeros(seat.count) for seat in form.seats]
    latest = list(map(SeatSequences.strategy_from, form.seats, regrets))
    plans = list(map(SeatSequences.plan, form.seats, latest))
    best, lowest, next_measure, iteration = list(latest), np.inf, 10, 0
    while iteration < most_iterations and lowest > target:
        iteration += 1
        for index, seat in enumerate(form.seats):
            totals[index] += iteration**2 * plans[index]
            gained = seat.regrets(form.payoffs_against(index, plans), latest[index])
            regrets[index] = np.maximum(regrets[index] + gained, 0)
            latest[index] = seat.strategy_from(regrets[index])
            plans[index] = seat.plan(latest[index])
        if iteration in (next_measure, most_iterations):
            next_measure += max(10, iteration // 50)
            for candidate in _candidates(form, latest, totals):
                if (nash_conv := form.evaluate(candidate)[1]) < lowest:
                    best, lowest = candidate, nash_conv
            if progress:
                progress(f"NashConv {lowest:.3g} after {iteration:,} iterations of CFR+")
    return CfrResult(best, iteration)
