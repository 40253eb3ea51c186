"""Jitter on a game's payoffs that leaves its pure equilibria where they were."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from arena import Amount, Stream
from arena.economics.games.stage import SEATS, StageGame

G = TypeVar("G", bound=StageGame)

_STEPS = 100
_MOST_DRAWS = 200
_MOST_MOVES_REDRAWN = 20_000


def _jittered(stage: G, levels: Sequence[Sequence[Amount]], noise: Amount, stream: Stream) -> G:
    """Move each payoff at random.

    A seat's equal payoffs move together, since an equilibrium may rest on a tie.
    """
    first, second = (
        {p: p + noise * Fraction(stream.integer(-_STEPS, _STEPS), _STEPS) for p in levels[seat]}
        for seat in SEATS
    )
    return stage.with_payoffs({at: (first[a], second[b]) for at, (a, b) in stage.payoffs.items()})


def with_noise(stage: G, noise: Amount, stream: Stream) -> G:
    levels = [sorted({pair[seat] for pair in stage.payoffs.values()}) for seat in SEATS]
    moves = sum(map(len, stage.payoffs))
    for _ in range(min(_MOST_DRAWS, _MOST_MOVES_REDRAWN // moves)):
        drawn = _jittered(stage, levels, noise, stream)
        if (drawn.nash_paths, drawn.targets) == (stage.nash_paths, stage.targets):
            return drawn
    # Less than half the smallest gap cannot change how a seat ranks any two outcomes.
    gaps = (high - low for each in levels for low, high in pairwise(each))
    safe = min([noise, *(gap * Fraction(2, 5) for gap in gaps)])
    return _jittered(stage, levels, safe, stream)
