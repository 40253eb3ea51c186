"""One party's additive utility over deals, computed in integers."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, lcm
from typing import Annotated

from pydantic import Field

from arena.core.amounts import Amount, Number, read_amount
from arena.core.data import Json, Model
from arena.core.errors import InputError, quoted, unknown
from arena.economics.issues import Agenda, Choices, Issue, OptionIssue, RangeIssue

_MAX_POINTS = 32
_MAX_SCALE = 10**100
_DISCOUNT_SCALE = 10**12
_DISCOUNT_PLACES = 6

Curve = list[tuple[int, Amount]]
"""Scores at some of an issue's choices, in order. Between two of them the score is linear."""


class PreferenceSpec(Model):
    """A seat's private values in a negotiation."""

    brief: Annotated[str, Field(max_length=20_000)] = ""
    scores: dict[str, Json] = Field(
        description="For each issue: a score for each option, or [amount, score] points of a range."
    )
    reservation: Number = Field(default=0, description="The score of having no deal.")
    discount: Number = Field(default=1, description="What one more round multiplies a score by.")


def read_discount(written: Json) -> Amount:
    discount = read_amount(written)
    if not 0 < discount <= 1 or discount.denominator > 10**_DISCOUNT_PLACES:
        raise InputError(
            f"discount must be above 0 and at most 1, to at most {_DISCOUNT_PLACES} places"
        )
    return discount


def _option_curve(issue: OptionIssue, scores: Json) -> Curve:
    if type(scores) is not dict:
        raise InputError("give a score for each option, by name")
    for option in scores.keys() - issue.options:
        raise InputError(unknown("option", option, issue.options))
    for option in issue.options:
        if option not in scores:
            raise InputError(f"the option {quoted(option)} has no score")
    return [(choice, read_amount(scores[option])) for choice, option in enumerate(issue.options)]


def _range_curve(issue: RangeIssue, points: Json) -> Curve:
    if type(points) is not list or not all(type(p) is list and len(p) == 2 for p in points):
        raise InputError("give a list of [amount, score] points")
    if len(points) > _MAX_POINTS:
        raise InputError(f"give at most {_MAX_POINTS} points")
    curve = sorted((issue.choice(amount), read_amount(score)) for amount, score in points)
    choices = [choice for choice, _ in curve]
    if len(set(choices)) < len(choices):
        raise InputError("an amount has two scores")
    if 0 not in choices or issue.size - 1 not in choices:
        ends = f"{issue.written(0)} and {issue.written(issue.size - 1)}"
        raise InputError(f"the points must include both ends of the range, {ends}")
    return curve


def _curve(issue: Issue, scores: Json) -> Curve:
    try:
        if isinstance(issue, OptionIssue):
            return _option_curve(issue, scores)
        return _range_curve(issue, scores)
    except InputError as error:
        raise InputError(f"scores of {issue.name}: {error}") from None


class Preferences:
    """Scores are kept as whole `points`, of which `scale` make one unit of utility."""

    def __init__(self, agenda: Agenda, values: Json) -> None:
        spec = PreferenceSpec.read(values)
        agenda.check_covered(spec.scores)
        self.agenda = agenda
        self.reservation = read_amount(spec.reservation)
        self.discount = read_discount(spec.discount)
        curves = [_curve(issue, spec.scores[issue.name]) for issue in agenda.issues]
        self.scale = _common_scale(curves)
        self.corners: Sequence[Sequence[int]] = [[at for at, _ in curve] for curve in curves]
        """For each issue, the choices at which the score was given."""
        self._points = [[int(score * self.scale) for _, score in curve] for curve in curves]
        self.reservation_points = ceil(self.reservation * self.scale)
        """The fewest points that are no worse than having no deal."""

    def issue_points(self, issue: int, choice: int) -> int:
        corners, points = self.corners[issue], self._points[issue]
        left = bisect_right(corners, choice) - 1
        past = choice - corners[left]
        if not past:
            return points[left]
        slope = (points[left + 1] - points[left]) // (corners[left + 1] - corners[left])
        return points[left] + slope * past

    def points(self, choices: Choices) -> int:
        return sum(map(self.issue_points, range(len(choices)), choices))

    def score(self, choices: Choices) -> Amount:
        return Fraction(self.points(choices), self.scale)

    def decay(self, round_number: int) -> Amount:
        """The discount by a round, rounded up to 12 places so that it stays short and above 0."""
        # Exact powers grow with the round, so the squares are kept to 36 places.
        unit = _DISCOUNT_SCALE**3
        product, square, power = unit, int(self.discount * unit), round_number - 1
        while power > 0:
            if power % 2:
                product = product * square // unit
            square, power = square * square // unit, power // 2
        return Fraction(max(1, -(-product // _DISCOUNT_SCALE**2)), _DISCOUNT_SCALE)


def _common_scale(curves: Sequence[Curve]) -> int:
    """A multiplier under which the score of every choice is whole."""
    scale = 1
    for curve in curves:
        scale = lcm(scale, *(score.denominator for _, score in curve))
        for (start, first), (end, last) in pairwise(curve):
            if end - start > 1:
                scale = lcm(scale, Fraction(last - first, end - start).denominator)
        if scale > _MAX_SCALE:
            raise InputError("the scores are too finely divided to add exactly; use rounder points")
    return scale
