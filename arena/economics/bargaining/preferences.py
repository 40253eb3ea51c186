"""One party's additive utility over deals, computed in integers."""

from bisect import bisect_right
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context
from fractions import Fraction
from itertools import pairwise
from math import ceil, lcm
from operator import getitem
from typing import Annotated

from pydantic import Field

from arena.core.amounts import Amount, Number, read_amount
from arena.core.data import Json, Model
from arena.core.errors import InputError, quoted, unknown
from arena.economics.bargaining.issues import Agenda, Choices, DateIssue, Issue, OptionIssue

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
    deadline_discount: Number = Field(
        default=1, description="Or what a score is multiplied by in the last round, as in Genius."
    )
    cap: Number | None = Field(default=None, description="The most that a deal can score.")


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
    if scores.keys() != set(issue.options):
        for option in scores:
            if option not in issue.options:
                raise InputError(unknown("option", option, issue.options))
        missing = next(option for option in issue.options if option not in scores)
        raise InputError(f"the option {quoted(missing)} has no score")
    return list(enumerate(map(read_amount, map(scores.__getitem__, issue.options))))


def _range_curve(issue: Issue, points: Json) -> Curve:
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
        is_a_line = isinstance(issue, DateIssue) and type(scores) is list
        if isinstance(issue, OptionIssue) and not is_a_line:
            return _option_curve(issue, scores)
        return _range_curve(issue, scores)
    except InputError as error:
        raise InputError(f"scores of {issue.name}: {error}") from None


class _Line:
    """The points of each choice of a range, interpolated between its corners."""

    def __init__(self, corners: Sequence[int], points: Sequence[int]) -> None:
        self._corners, self._points = corners, points

    def __getitem__(self, choice: int) -> int:
        corners, points = self._corners, self._points
        left = bisect_right(corners, choice) - 1
        past = choice - corners[left]
        if not past:
            return points[left]
        slope = (points[left + 1] - points[left]) // (corners[left + 1] - corners[left])
        return points[left] + slope * past


class Preferences:
    """One party's utility for each deal, as the sum of a score for each issue.

    Scores are kept as whole `points`, of which `scale` make one unit of utility.
    """

    def __init__(self, agenda: Agenda, values: Json) -> None:
        spec = PreferenceSpec.read(values)
        agenda.check_covered(spec.scores)
        self.agenda = agenda
        self.reservation = read_amount(spec.reservation)
        self.discount = read_discount(spec.discount)
        self.deadline_discount = read_amount(spec.deadline_discount)
        if not 0 < self.deadline_discount <= 1:
            raise InputError("deadline_discount must be above 0 and at most 1")
        if self.discount != 1 and self.deadline_discount != 1:
            raise InputError("give discount or deadline_discount, not both")
        curves = [_curve(issue, spec.scores[issue.name]) for issue in agenda.issues]
        cap = None if spec.cap is None else read_amount(spec.cap)
        self.scale = scale = _common_scale(curves, cap or 0)
        self.corners: Sequence[Sequence[int]] = [[at for at, _ in curve] for curve in curves]
        """For each issue, the choices at which the score was given."""
        given = [[int(score * scale) for _, score in curve] for curve in curves]
        self.tables: Sequence[Sequence[int] | _Line] = [
            points if len(points) == issue.size else _Line(corners, points)
            for issue, corners, points in zip(agenda.issues, self.corners, given, strict=True)
        ]
        """For each issue, the points of each choice."""
        self.most = most = sum(map(max, given))
        """The best deal's points, before any cap."""
        self.best = most if cap is None else min(most, int(cap * scale))
        self.is_capped = self.best < most
        self.worst = min(sum(map(min, given)), self.best)
        self.reach = sum(max(map(abs, points)) for points in given)
        """A bound on the size of any partial sum of points, for choosing an integer type."""
        self.reservation_points = ceil(self.reservation * scale)
        """The fewest points that are no worse than having no deal."""

    def issue_points(self, issue: int, choice: int) -> int:
        return self.tables[issue][choice]

    def points(self, choices: Choices) -> int:
        total: int = sum(map(getitem, self.tables, choices))
        return total if total < self.best else self.best

    def score(self, choices: Choices) -> Amount:
        return _simplest(self.points(choices), self.scale)

    def decay(self, round_number: int, rounds: int) -> Amount:
        """The discount by a round, to 12 places so that it stays short, and never 0."""
        if self.deadline_discount != 1:
            kept = _kept_by_deadline(self.deadline_discount, round_number - 1, max(rounds - 1, 1))
        elif self.discount != 1:
            kept = _kept_by_round(self.discount, round_number - 1)
        else:
            return 1
        return Fraction(max(1, kept), _DISCOUNT_SCALE)


def _simplest(points: int, scale: int) -> Amount:
    return points if scale == 1 else Fraction(points, scale)


def _kept_by_round(discount: Amount, power: int) -> int:
    """Return the discount to a power, rounded up. Squares are cut to 36 places to stay short."""
    unit = _DISCOUNT_SCALE**3
    product, square = unit, int(discount * unit)
    while power > 0:
        if power % 2:
            product = product * square // unit
        square, power = square * square // unit, power // 2
    return -(-product // _DISCOUNT_SCALE**2)


def _kept_by_deadline(discount: Amount, elapsed: int, out_of: int) -> int:
    """Return the discount so far, using Decimal so that every machine rounds it alike."""
    digits = Context(prec=30, rounding=ROUND_HALF_EVEN)
    logarithm = digits.ln(digits.divide(discount.numerator, discount.denominator))
    kept = digits.exp(digits.divide(digits.multiply(logarithm, elapsed), out_of))
    return round(Fraction(kept) * _DISCOUNT_SCALE)


def _common_scale(curves: Sequence[Curve], cap: Amount) -> int:
    """A multiplier under which the score of every choice is whole."""
    scale = cap.denominator
    for curve in curves:
        scale = lcm(scale, *{score.denominator for _, score in curve})
        if curve[-1][0] >= len(curve):
            for (start, first), (end, last) in pairwise(curve):
                scale = lcm(scale, Fraction(last - first, end - start).denominator)
        if scale > _MAX_SCALE:
            raise InputError("the scores are too finely divided to add exactly; use rounder points")
    return scale
