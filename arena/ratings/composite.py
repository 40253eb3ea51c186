"""A reconstruction of PACT's Composite Model Score, whose exact terms were never published."""

from collections.abc import Sequence

import numpy as np

from arena.core.errors import InputError
from arena.ratings.choices import tabulate
from arena.ratings.leaderboard import Intervals, Leaderboard, one_seat_note, rank
from arena.ratings.links import Links
from arena.ratings.resampling import Floats, seed_weights
from arena.ratings.results import Result, ResultIndex, check_results

METHOD = "composite"
_BALANCED_PART = 0.1


def composite(results: Sequence[Result]) -> Leaderboard:
    """Score each agent from 0 to 100.

    Its share of all the surplus has a weight of 90%, and its mean share against each opponent 10%.
    """
    check_results(results, two_seats=True)
    if any(result.surplus is None for result in results):
        raise InputError("the composite score needs the surplus that each match could have made")
    scored = [
        each for each in results if each.agents[0] != each.agents[1] and (each.surplus or 0) > 0
    ]
    board = _score(scored) if scored else Leaderboard(METHOD, 0, [], [])
    if left_out := len(results) - len(scored):
        why = "self-play, or with no surplus to share"
        board.notes.append(f"Left out as {why}: {left_out:,} of {len(results):,} matches.")
    return board


def _score(results: Sequence[Result]) -> Leaderboard:
    index = ResultIndex(results)
    links, weights = Links(index), seed_weights(index.blocks)
    pairs = np.array(index.lineups)
    shares = np.array([(result.share, 1 - result.share) for result in results])
    gains = np.array([result.gains for result in results], dtype=float).clip(min=0)
    surplus = np.array([result.surplus for result in results], dtype=float)
    for number, result in enumerate(results):
        # The share of a seat whose opponent forfeited is the whole.
        gains[number, list(result.uncounted)] = surplus[number]

    def score(agent: int) -> Floats:
        match, seat = np.nonzero(pairs == agent)
        opponents, opponent = np.unique(pairs[match, 1 - seat], return_inverse=True)

        def by_opponent(amounts: Floats | None = None) -> Floats:
            shape = index.blocks, len(opponents)
            sums: Floats = (
                weights @ tabulate(index.block_of[match], opponent, shape, amounts).toarray()
            )
            return sums

        balanced = (by_opponent(shares[match, seat]) / by_opponent()).mean(axis=1)
        taken = by_opponent(gains[match, seat]).sum(axis=1) / by_opponent(surplus[match]).sum(
            axis=1
        )
        percentage: Floats = 100 * (_BALANCED_PART * balanced + (1 - _BALANCED_PART) * taken)
        return percentage

    scores = np.column_stack([score(agent) for agent in range(len(index.names))])
    board = rank(METHOD, len(results), links, Intervals.of_resamples(scores, links))
    board.notes += one_seat_note(links)
    return board
