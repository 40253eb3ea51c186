"""CFR+ (Tammelin 2014), which approaches an equilibrium by repeatedly reducing regrets.

Its average strategy converges in games of two seats with a constant sum. In other games it may
not, and the latest strategy is often better, so both are measured and the best so far is kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arena.economics.trees.builder import Progress
from arena.economics.trees.sequence_form import Floats, SeatSequences, SequenceForm

_RESTART_EVERY = 300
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


def _iterate(
    form: SequenceForm, regrets: list[Floats], iterations: int, is_predictive: bool
) -> Iterator[tuple[int, list[Floats]]]:
    """Yield strategies that are worth measuring, each with the number of iterations so far.

    The predictive variant (Farina and others 2021) expects the last regrets to come again.
    """
    totals = [np.zeros(seat.count) for seat in form.seats]
    latest = list(map(SeatSequences.strategy_from, form.seats, regrets))
    plans = list(map(SeatSequences.plan, form.seats, latest))
    next_measure = 10
    for iteration in range(1, iterations + 1):
        for index, seat in enumerate(form.seats):
            totals[index] += iteration**2 * plans[index]
            gained = seat.regrets(form.payoffs_against(index, plans), latest[index])
            weights = regrets[index] = np.maximum(regrets[index] + gained, 0)
            if is_predictive:
                weights = np.maximum(weights + gained, 0)
            latest[index] = seat.strategy_from(weights)
            plans[index] = seat.plan(latest[index])
        if iteration in (next_measure, iterations):
            next_measure += max(10, iteration // 50)
            yield from ((iteration, each) for each in _candidates(form, latest, totals))


def _runs(form: SequenceForm, iterations: int) -> Iterator[tuple[int, list[Floats]]]:
    """Where CFR+ may go in circles, half the iterations go to short runs from random starts."""
    done = iterations if form.is_two_seat_constant_sum else (iterations + 1) // 2
    yield from _iterate(form, [np.zeros(seat.count) for seat in form.seats], done, False)
    generator = np.random.default_rng(0)
    scales = [np.abs(payoffs).mean() for payoffs in form.payoffs]
    for number, before in enumerate(range(done, iterations, _RESTART_EVERY)):
        regrets = [
            scale * generator.random(seat.count) ** 4
            for seat, scale in zip(form.seats, scales, strict=True)
        ]
        length = min(_RESTART_EVERY, iterations - before)
        for iteration, strategies in _iterate(form, regrets, length, number % 2 == 0):
            yield before + iteration, strategies


def run_cfr(
    form: SequenceForm, target: float, iterations: int, progress: Progress | None = None
) -> CfrResult:
    """Iterate until the NashConv is at most `target`, or the iterations are used up."""
    best: list[Floats] = []
    lowest = np.inf
    for iteration, strategies in _runs(form, iterations):
        if (nash_conv := form.evaluate(strategies)[1]) < lowest:
            best, lowest = strategies, nash_conv
        if lowest <= target:
            return CfrResult(best, iteration)
        if progress:
            progress(f"NashConv {lowest:.3g} after {iteration:,} iterations of CFR+")
    return CfrResult(best, iterations)
