"""Measures how far a negotiation ended from the frontier and from the bargaining solutions."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount
from arena.core.data import JsonObject
from arena.economics.bargaining.additive import (
    TooLarge,
    additive_frontier,
    most_sums,
    reserved_points,
)
from arena.economics.bargaining.formula_preferences import AnyPreferences
from arena.economics.bargaining.issues import Choices
from arena.economics.bargaining.listed import MOST_STEPS, ListedDeals
from arena.economics.bargaining.preferences import Preferences
from arena.economics.frontier import SAFE_IN_INT64, solutions, unbeaten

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


_Frontier = tuple[NDArray[Any], list[Amount], list[Amount], list[Amount]]
"""In points: the frontier, no deal, each party's unit of distance, and where the match ended."""


def _of_sums(parties: Sequence[Preferences], choices: Choices | None) -> _Frontier:
    points = additive_frontier(parties, most_sums(len(parties)) // _SHARE_OF_AN_ANALYSIS).points
    reserved = reserved_points(parties)
    end: list[Amount] = reserved if choices is None else [each.points(choices) for each in parties]
    return points, reserved, list(map(_unit, parties)), end


def _of_formulas(parties: Sequence[AnyPreferences], choices: Choices | None) -> _Frontier:
    listed = ListedDeals(parties, MOST_STEPS // _SHARE_OF_AN_ANALYSIS)
    reserved, scales = listed.reserved, listed.scales
    largest = abs(listed.points).max(axis=0).tolist()
    ends = zip(scales, largest, reserved, strict=True)
    units: list[Amount] = [max(scale, most, least, -least) for scale, most, least in ends]
    end = reserved
    if choices is not None:
        end = [party.score(choices) * scale for party, scale in zip(parties, scales, strict=True)]
    return listed.points[unbeaten(listed.points)], reserved, units, end


def distances(values: Sequence[AnyPreferences | None], choices: Choices | None) -> JsonObject:
    """Straight-line distances from a deal, or from no deal, before discounting.

    They are null if a party's values are unknown, or if the frontier is past the limit.
    """
    unknown = dict.fromkeys(_NAMES)
    parties = [party for party in values if party]
    if len(parties) < len(values):
        return unknown
    try:
        sums = [party for party in parties if isinstance(party, Preferences)]
        points, reserved, units, end = (
            _of_sums(sums, choices) if sums == parties else _of_formulas(parties, choices)
        )
    except TooLarge:
        return unknown
    nash, kalai = solutions(points, reserved)
    if choices is None and not len(nash):
        return unknown | {"pareto_distance": 0}  # no deal suits everyone
    is_small = points.dtype != object and max(u.numerator for u in units) * _FINE < SAFE_IN_INT64
    kind = np.int64 if is_small else object
    times, over = np.array([(_FINE * u.denominator, u.numerator) for u in units], kind).T
    fine_end = [each * _FINE // unit for each, unit in zip(end, units, strict=True)]
    apart = points.astype(kind) * times // over - np.array(fine_end, kind)
    squares = (apart * apart).sum(axis=1).tolist()
    nearest = squares, *([squares[row] for row in rows] for rows in (nash, kalai))
    return {
        name: _length(min(each)) if each else None
        for name, each in zip(_NAMES, nearest, strict=True)
    }
