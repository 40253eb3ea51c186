"""Glickman's Glicko-2, updated after every match, with PACT's optional weight for the margin."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from arena.ratings.leaderboard import Intervals, Leaderboard, one_seat_note, rank
from arena.ratings.links import Links
from arena.ratings.resampling import NORMAL_WIDTH, Floats, has_enough
from arena.ratings.results import Result, ResultIndex, check_results

METHOD = "glicko2"
_POINTS = 173.7178
_TAU = 0.5
_TOLERANCE = 1e-6
_MOST_MARGIN = 4


class GlickoRating(NamedTuple):
    """An agent's Glicko-2 rating, with its deviation and volatility."""

    rating: float = 1500
    deviation: float = 350
    volatility: float = 0.06

    def after(
        self, games: Iterable[tuple["GlickoRating", float]], weight: float = 1
    ) -> "GlickoRating":
        """Return the rating after one period's opponents and scores. `weight` scales the change."""
        information = surprise = 0.0
        for opponent, score in games:
            impact = 1 / math.sqrt(1 + 3 * (opponent.deviation / _POINTS / math.pi) ** 2)
            expected = (1 + math.tanh(impact * (self.rating - opponent.rating) / _POINTS / 2)) / 2
            information += impact**2 * max(expected * (1 - expected), 1e-12)
            surprise += impact * (score - expected)
        prior_variance = (self.deviation / _POINTS) ** 2
        volatility = _volatility(
            self.volatility, prior_variance + 1 / information, surprise / information
        )
        variance = 1 / (1 / (prior_variance + volatility**2) + information)
        change = weight * variance * surprise
        return GlickoRating(
            self.rating + _POINTS * change, _POINTS * math.sqrt(variance), volatility
        )


def _volatility(before: float, variance: float, improvement: float) -> float:
    """The root of Glickman's equation, by the Illinois method."""
    start, excess = 2 * math.log(before), improvement**2 - variance

    def slope(x: float) -> float:
        square = math.exp(x)
        return square * (excess - square) / (2 * (variance + square) ** 2) - (x - start) / _TAU**2

    # The first term is never below -1/2, so one step of tau brackets the root.
    kept, latest = start, math.log(excess) if excess > 0 else start - _TAU
    at_kept, at_latest = slope(kept), slope(latest)
    while abs(latest - kept) > _TOLERANCE and abs(at_latest) > _TOLERANCE:
        guess = kept + (kept - latest) * at_kept / (at_latest - at_kept)
        at_guess = slope(guess)
        kept, at_kept = (latest, at_latest) if at_guess * at_latest <= 0 else (kept, at_kept / 2)
        latest, at_latest = guess, at_guess
    return math.exp(latest / 2)


def margin_weight(difference: float) -> float:
    return min(_MOST_MARGIN, 1 + math.log(max(1, abs(difference))))


def glicko2(results: Sequence[Result], margin: bool = False) -> Leaderboard:
    """Rate the results in the order given. The interval comes from the rating deviation."""
    if not results:
        return Leaderboard(METHOD, 0, [], [])
    check_results(results, two_seats=True)
    index = ResultIndex(results)
    current = [GlickoRating()] * len(index.names)
    for (first, second), result in zip(index.lineups, results, strict=True):
        if first == second:
            continue
        lead = result.gains[0] - result.gains[1]
        score, weight = (lead > 0) + (lead == 0) / 2, margin_weight(lead) if margin else 1
        one, other = current[first], current[second]
        current[first] = one.after([(other, score)], weight)
        current[second] = other.after([(one, 1 - score)], weight)
    links = Links(index)
    board = rank(METHOD, len(results), links, _intervals(current, links))
    board.notes += one_seat_note(links)
    if margin:
        board.notes.append("The intervals are too narrow: they ignore the weight given to margins.")
    return board


def _intervals(current: list[GlickoRating], links: Links) -> Intervals:
    ratings, deviations, _ = np.array(current, dtype=float).T

    def around(centre: Floats, deviation: Floats, seeds: Floats) -> tuple[Floats, Floats]:
        width = np.where(has_enough(seeds), NORMAL_WIDTH * deviation, np.nan)
        return centre - width, centre + width

    def leads(agent: int) -> tuple[Floats, Floats]:
        deviation = np.hypot(deviations[agent], deviations)
        return around(ratings[agent] - ratings, deviation, links.seeds_between[agent])

    return Intervals(ratings, *around(ratings, deviations, links.seeds.astype(float)), leads)
