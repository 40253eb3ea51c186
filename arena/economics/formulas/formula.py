"""Checks a formula against the terms that it may name, and works it out exactly."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from arena.core.amounts import Amount
from arena.core.dates import day_of
from arena.core.errors import InputError, unknown
from arena.economics.formulas.syntax import COMPARISONS, Node, parse

MAX_STEPS = 400
_MAX_DIGITS = 60

Kind = Literal["number", "date", "text", "condition"]
Bounds = tuple[Amount, Amount]
Ratio = tuple[Any, Any]
"""A numerator and a positive denominator: integers, or NumPy arrays of Python's integers."""

_FUNCTIONS = ("min", "max", "abs", "if")
_COMPARE: dict[str, Callable[[Any, Any], Any]] = dict(
    zip(
        COMPARISONS,
        (operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne),
        strict=True,
    )
)
_KINDS: dict[tuple[str, ...], Kind] = {
    **{(sign, "number", "number"): "number" for sign in ("+", "-", "*", "/")},
    **{(sign, kind, kind): "condition" for sign in COMPARISONS for kind in ("number", "date")},
    **{(sign, "text", "text"): "condition" for sign in ("==", "!=")},
    **{(word, "condition", "condition"): "condition" for word in ("and", "or")},
    **{(word, "number", "number"): "number" for word in ("min", "max")},
    **{(word, "date", "date"): "date" for word in ("min", "max")},
    ("not", "condition"): "condition",
    ("abs", "number"): "number",
    ("if", "condition", "number", "number"): "number",
    ("if", "condition", "date", "date"): "date",
    ("+", "date", "number"): "date",
    ("+", "number", "date"): "date",
    ("-", "date", "number"): "date",
    ("-", "date", "date"): "number",
}


class Formula(NamedTuple):
    """A checked formula, or a part of one.

    Every kind is worked out as a number: a date as its day, an option as its place in its issue's
    list, and a condition as 1 or 0.
    """

    operator: str
    """A sign, a function's name, "constant" or "issue"."""
    kind: Kind
    bounds: Bounds
    """No deal gives less than the first, or more than the second."""
    largest: tuple[int, int]
    """Bounds on the size of the numerator and the denominator that `ratio` gives."""
    operands: tuple["Formula", ...] = ()
    issues: frozenset[int] = frozenset()
    """The numbers of the issues on which it depends."""
    steps: int = 1
    options: Sequence[str] = ()

    def ratio(self, terms: Sequence[Ratio]) -> Ratio:
        """Work it out from each issue's amount. Given arrays, it does so for many deals at once."""
        if self.operator == "constant":
            return self.bounds[0].numerator, self.bounds[0].denominator
        if self.operator == "issue":
            return terms[min(self.issues)]
        return _apply(self.operator, [each.ratio(terms) for each in self.operands])

    def value(self, terms: Sequence[Ratio]) -> Amount:
        return _simplest(Fraction(*self.ratio(terms)))

    def bounds_within(self, ranges: Sequence[Bounds]) -> Bounds:
        """Bound it for the deals whose amounts lie in these ranges. For one deal, that is exact."""
        if self.operator == "constant":
            return self.bounds
        if self.operator == "issue":
            return ranges[min(self.issues)]
        return _bound(self.operator, [each.bounds_within(ranges) for each in self.operands])


def _simplest(amount: Fraction) -> Amount:
    return amount.numerator if amount.denominator == 1 else amount


def _bit(truth: Any) -> Any:
    """A truth as 1 or 0. An array of them gets Python's integers, which cannot overflow."""
    return int(truth) if isinstance(truth, bool) else truth.astype(int).astype(object)


def _apply(sign: str, operands: Sequence[Ratio]) -> Ratio:
    """Apply an operator, without branching on a value, so that arrays work as well."""
    top, under = operands[-1]
    if sign == "not":
        return 1 - top, 1
    if sign == "abs":
        return abs(top), under
    first, first_under = operands[-2]
    if sign in ("*", "and"):
        return first * top, first_under * under
    left, right, common = first * under, top * first_under, first_under * under
    if sign == "/":
        return left * (1 - 2 * _bit(right < 0)), abs(right)
    if sign in ("+", "-"):
        return (left + right if sign == "+" else left - right), common
    if sign in _COMPARE:
        return _bit(_COMPARE[sign](left, right)), 1
    if sign == "if":
        takes_left = operands[0][0]
    else:
        takes_left = _bit(left < right if sign == "min" else left > right)
    return right + takes_left * (left - right), common


def _bound(sign: str, operands: Sequence[Bounds]) -> Bounds:
    """Apply an operator to ranges, by interval arithmetic."""
    low, high = operands[-1]
    if sign == "not":
        return 1 - high, 1 - low
    if sign == "abs":
        return max(low, -high, 0), max(-low, high)
    least, most = operands[-2]
    if sign == "/":
        if low <= 0 <= high:
            raise InputError("it may divide by 0; keep the divisor above 0, as max(Quantity, 1) is")
        low, high = Fraction(1) / high, Fraction(1) / low
    if sign in ("*", "/"):
        products = least * low, least * high, most * low, most * high
        return min(products), max(products)
    if sign == "+":
        return least + low, most + high
    if sign in ("min", "and", "max", "or"):
        pick = min if sign in ("min", "and") else max
        return pick(least, low), pick(most, high)
    if sign == "if":
        always, ever = operands[0]
        return operands[2 - int(ever)] if always == ever else (min(least, low), max(most, high))
    below, above = least - high, most - low
    if sign == "-":
        return below, above
    gaps = (below, above, 0) if below < 0 < above else (below, above)
    truths = [int(_COMPARE[sign](gap, 0)) for gap in gaps]
    return min(truths), max(truths)


def _largest(sign: str, operands: Sequence[Formula]) -> tuple[int, int]:
    if sign == "abs":
        return operands[0].largest
    (first, first_under), (top, under) = operands[-2].largest, operands[-1].largest
    if sign == "/":
        return first * under, first_under * top
    return first * top if sign == "*" else first * under + top * first_under, first_under * under


def _combined(sign: str, *operands: Formula) -> Formula:
    kinds = [each.kind for each in operands]
    kind = _KINDS.get((sign, *kinds))
    if kind is None:
        raise InputError(f"{sign} cannot be used on {' and '.join(f'a {k}' for k in kinds)}")
    if "text" in kinds and operands[0].options != operands[1].options:
        raise InputError("an issue with named options can be compared only with those options")
    steps = 1 + sum(each.steps for each in operands)
    if steps > MAX_STEPS:
        raise InputError(f"with the amounts that it names, a formula has at most {MAX_STEPS} steps")
    largest = (1, 1) if kind == "condition" else _largest(sign, operands)
    if max(largest) > 10**_MAX_DIGITS:
        raise InputError(f"working it out exactly may need more than {_MAX_DIGITS} digits")
    bounds = _bound(sign, [each.bounds for each in operands])
    issues = frozenset().union(*(each.issues for each in operands))
    return Formula(sign, kind, bounds, largest, operands, issues, steps)


def _constant(kind: Kind, value: Amount, options: Sequence[str] = ()) -> Formula:
    largest = abs(value.numerator), value.denominator
    if max(largest) > 10**_MAX_DIGITS:
        raise InputError(f"a number has at most {_MAX_DIGITS} digits")
    return Formula("constant", kind, (value, value), largest, options=options)


def _quoted_value(written: str, beside: Formula | None) -> Formula:
    """Read text in quotes as the issue that it is compared with would read it."""
    if beside and beside.options:
        if written not in beside.options:
            if beside.kind != "date":
                raise InputError(unknown("option", written, beside.options))
        elif beside.kind == "text":
            return _constant("text", beside.options.index(written), beside.options)
        elif beside.kind == "number":
            return _constant("number", _simplest(Fraction(written)))
    return _constant("date", day_of(written))


def _checked(node: Node, names: Mapping[str, Formula]) -> Formula:
    sign, written = node.operator, node.written
    if sign == "number":
        amount = Fraction(written.removesuffix("%"))
        return _constant("number", _simplest(amount / 100 if "%" in written else amount))
    if sign in ("date", "text"):
        return _quoted_value(written, None)
    if sign == "name":
        if written not in names:
            raise InputError(unknown("issue", written, names))
        return names[written]
    if sign == "call" and (sign := written.lower()) not in _FUNCTIONS:
        raise InputError(unknown("function", written, _FUNCTIONS))
    known = [None if each.operator == "text" else _checked(each, names) for each in node.operands]
    beside = next(filter(None, known), None)
    operands = [
        formula or _quoted_value(each.written, beside)
        for formula, each in zip(known, node.operands, strict=True)
    ]
    if sign not in ("and", "or", "min", "max"):
        return _combined(sign, *operands)
    formula, *others = operands
    for other in others:
        formula = _combined(sign, formula, other)
    return formula


def read_formula(text: str, names: Mapping[str, Formula], kind: Kind) -> Formula:
    """Check a formula that must give `kind`. Once checked, it has a value for every deal."""
    formula = _checked(parse(text), names)
    if formula.kind != kind:
        example = ", such as Price <= 12" if kind == "condition" else ""
        raise InputError(f"it gives a {formula.kind}, and must give a {kind}{example}")
    return formula
