"""The Bradley-Terry rating for two seats, on each seat's share of the gains."""

import math
from collections.abc import Sequence

import numpy as np

from arena.ratings.choices import Contests, tabulate
from arena.ratings.leaderboard import Intervals, Leaderboard, one_seat_note, one_sided_note, rank
from arena.ratings.links import Links
from arena.ratings.resampling import estimate
from arena.ratings.results import Result, ResultIndex, check_results

METHOD = "bradley_terry"
AVERAGE = 1500
POINTS = 400 / math.log(10)
"""The factor for Elo's scale, on which a lead of 400 points means odds of ten to one."""
_PENALTY = 1e-6


def bradley_terry(results: Sequence[Result], role_effect: bool = True) -> Leaderboard:
    if not results:
        return Leaderboard(METHOD, 0, [], [])
    check_results(results, two_seats=True)
    index = ResultIndex(results)
    links, size = Links(index, role_effect), len(index.names)
    # An entrant is an agent in a seat: first those in seat 0, who have the role effect.
    role = np.repeat([float(role_effect), 0], size)
    design = np.column_stack([np.tile(np.eye(size), (2, 1)), role])
    entrants = [(first, size + second) for first, second in index.lineups]
    shares = np.array([result.share for result in results])
    won = tabulate(
        index.block_of.repeat(2),
        np.ravel(entrants),
        (index.blocks, 2 * size),
        np.column_stack([shares, 1 - shares]).ravel(),
    )
    fitted = POINTS * Contests(entrants, design, _PENALTY).fit(index.block_of, won)
    pairs = np.array(index.lineups)
    one_sided = links.one_sided(np.concatenate([pairs[shares > 0], pairs[shares < 1, ::-1]]))
    intervals = Intervals.of_resamples(AVERAGE + links.centred(fitted[:, :size]), links)
    board = rank(METHOD, len(results), links, intervals.without_intervals(one_sided))
    board.notes += one_sided_note(links, one_sided)
    if not role_effect:
        board.notes += one_seat_note(links)
    elif links.role_seeds:
        board.role_effect = estimate(fitted[:, size], links.role_seeds)
    return board
