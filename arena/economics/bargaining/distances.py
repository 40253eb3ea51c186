"""Measures how far a negotiation ended from the frontier and from the bargaining solutions."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt

import numpy as np

from arena.core.amounts import Amount
from arena.core.data import JsonObject
from arena.economics.bargaining.additive import (
    TooLarge,
    additive_frontier,
    most_sums,
    reserved_points,
)
from arena.economics.bargaining.issues import Choices
from arena.economics.bargaining.preferences import Preferences
from arena.economics.frontier import SAFE_IN_INT64, solutions

_NAMES = ("pareto_distance", "nash_distance", "kalai_smorodinsky_distance")
_FINE = 10**8  # coordinates are whole numbers of these parts, so that squares fit in int64
_SHOWN = 10**6
_SHARE_OF_AN_ANALYSIS = 10  # every match and every replay pays for these measures


def _unit(party: Preferences) -> Amount:
    """The points that count as a distance of 1: the party's largest score, or a score of 1."""
    reserved = party.reservation * party.scale
    return max(party.scale, party.best, -party.worst, reserved, -reserved)


def _length(square: int) -> Fraction:
    return Fraction((isqrt(square) * _SHOWN + _FINE // 2) // _FINE, _SHOWN)


def distances(values: Sequence[Preferences | None], choices: Choices | None) -> JsonObject:
    """Straight-line distances from a deal, or from no deal, before discounting.

    They are null if a party's values are unknown, or if the frontier is past the limit.
    """
    unknown = dict.fromkeys(_NAMES)
    parties = [party for party in values if party]
    if len(parties) < len(values):
        return unknown
    try:
        limit = most_sums(len(parties)) // _SHARE_OF_AN_ANALYSIS
        points = additive_frontier(parties, limit).points
    except TooLarge:
        return unknown
    reserved, units = reserved_points(parties), list(map(_unit, parties))
    nash, kalai = solutions(points, reserved)
    if choices is None and not len(nash):
        return unknown | {"pareto_distance": 0}  # no deal suits everyone
    end = reserved if choices is None else [party.points(choices) for party in parties]
    kind = np.int64 if max(u.numerator for u in units) * _FINE < SAFE_IN_INT64 else object
    times, over = np.array([(_FINE * u.denominator, u.numerator) for u in units], kind).T
    fine_end = [each * _FINE // unit for each, unit in zip(end, units, strict=True)]
    apart = points.astype(kind) * times // over - np.array(fine_end, kind)
    squares = (apart * apart).sum(axis=1).tolist()
    nearest = squares, *([squares[row] for row in rows] for rows in (nash, kalai))
    return {
        name: _length(min(each)) if each else None
        for name, each in zip(_NAMES, nearest, strict=True)
    }
