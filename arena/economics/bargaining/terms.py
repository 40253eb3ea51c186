"""The terms that a formula can name: a negotiation's issues, and the amounts derived from them."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import Annotated, NamedTuple

from pydantic import Field

from arena.core.amounts import Amount
from arena.core.data import JsonObject, Model
from arena.core.dates import day_of
from arena.core.errors import InputError, naming, quoted
from arena.economics.bargaining.issues import Agenda, Choices, Issue, Label, RangeIssue
from arena.economics.formulas.formula import Bounds, Formula, Kind, Ratio, read_formula

MAX_DERIVED = 16
_DECIMAL = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,15})?")


class DerivedSpec(Model):
    """An amount that follows from the issues, such as a total."""

    name: Label
    formula: str
    unit: Annotated[str, Field(max_length=200)] = ""
    places: Annotated[int, Field(ge=0, le=12)] = 2

    def words(self, amount: Amount) -> str:
        """Write an amount as "48,000.00 EUR", after the word "about" if it had to be rounded."""
        scaled = abs(amount) * 10**self.places
        whole, part = divmod((2 * scaled + 1) // 2, 10**self.places)
        digits = f"{whole:,}.{part:0{self.places}}" if self.places else f"{whole:,}"
        before = "about " * (scaled.denominator != 1) + "-" * (amount < 0)
        return f"{before}{digits} {self.unit}".strip()


class _Axis(NamedTuple):
    """The amounts of an issue's choices, as whole numbers over one denominator."""

    kind: Kind
    numerators: Sequence[int]
    denominator: int = 1

    def bounds(self, choices: range) -> Bounds:
        within = self.numerators[choices.start : choices.stop]
        ends = (within[0], within[-1]) if isinstance(within, range) else within
        return Fraction(min(ends), self.denominator), Fraction(max(ends), self.denominator)


def _axis(issue: Issue) -> _Axis:
    if isinstance(issue, RangeIssue):
        under = lcm(issue.low.denominator, issue.step.denominator)
        low, high, step = (int(each * under) for each in (issue.low, issue.high, issue.step))
        return _Axis("number", range(low, high + 1, step), under)
    if all(map(_DECIMAL.fullmatch, issue.options)):
        amounts = list(map(Fraction, issue.options))
        under = lcm(*(amount.denominator for amount in amounts))
        return _Axis("number", [int(amount * under) for amount in amounts], under)
    try:
        return _Axis("date", list(map(day_of, issue.options)))
    except InputError:
        return _Axis("text", range(issue.size))


class Terms:
    """An agenda's issues and derived amounts, by name. Formulas are read against it."""

    def __init__(self, agenda: Agenda, derived: Sequence[DerivedSpec] = ()) -> None:
        self.agenda, self.derived = agenda, derived
        self._axes = list(map(_axis, agenda.issues))
        self._names: dict[str, Formula] = {}
        for number, (issue, axis) in enumerate(zip(agenda.issues, self._axes, strict=True)):
            low, high = axis.bounds(range(issue.size))
            largest = int(max(-low, high) * axis.denominator), axis.denominator
            options = () if isinstance(issue, RangeIssue) else issue.options
            self._names[issue.name] = Formula(
                "issue", axis.kind, (low, high), largest, (), frozenset([number]), options=options
            )
        for spec in derived:
            with naming(f"derived: {quoted(spec.name)}"):
                if spec.name in self._names:
                    raise InputError("that name is already in use")
                with naming("formula"):
                    self._names[spec.name] = self.read(spec.formula, "number")

    @classmethod
    def from_params(cls, params: JsonObject) -> "Terms":
        derived = list(map(DerivedSpec.read, params.get("derived", ())))
        return cls(Agenda.from_params(params), derived)

    def read(self, formula: str, kind: Kind) -> Formula:
        return read_formula(formula, self._names, kind)

    def of(self, choices: Choices) -> list[Ratio]:
        """Return one deal's amounts, as a formula takes them."""
        pairs = zip(self._axes, choices, strict=True)
        return [(axis.numerators[choice], axis.denominator) for axis, choice in pairs]

    def of_many(
        self, choices: Sequence[Sequence[int]], as_array: Callable[..., object]
    ) -> list[Ratio]:
        """Return the amounts of some choices of each issue, made into `as_array(issue, list)`."""
        return [
            (as_array(number, [axis.numerators[choice] for choice in some]), axis.denominator)
            for number, (axis, some) in enumerate(zip(self._axes, choices, strict=True))
        ]

    def bounds(self, issue: int, choices: range) -> Bounds:
        """Return the least and the greatest amount among some of an issue's choices."""
        return self._axes[issue].bounds(choices)

    def derived_words(self, choices: Choices) -> dict[str, str]:
        """Return each derived amount of a deal, with its unit."""
        amounts = self.of(choices)
        return {
            each.name: each.words(self._names[each.name].value(amounts)) for each in self.derived
        }
