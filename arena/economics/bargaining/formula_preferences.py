"""One party's utility over deals, where a formula gives it."""

from fractions import Fraction
from functools import cached_property
from math import floor

from pydantic import Field

from arena.core.amounts import Amount, read_amount
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, naming, unknown
from arena.economics.bargaining.issues import Agenda, Choices
from arena.economics.bargaining.limits import Limits
from arena.economics.bargaining.preferences import Preferences, PreferenceSpec
from arena.economics.bargaining.shortlist import Shortlist
from arena.economics.bargaining.terms import Terms

_POINTS_TO_A_UNIT = 10**9


class _FormulaSpec(PreferenceSpec):
    formula: str
    scores: dict[str, Json] = Field(default_factory=dict)


def has_formula(values: Json) -> bool:
    return isinstance(values, dict) and "formula" in values


class FormulaPreferences:
    """A utility that is a formula's value, plus a score for any issues that are given scores."""

    reservation_points = 0

    def __init__(self, terms: Terms, values: JsonObject) -> None:
        spec = _FormulaSpec.read(values)
        self.terms, self.agenda = terms, terms.agenda
        with naming("formula"):
            self.formula = terms.read(spec.formula, "number")
        for name in spec.scores:
            if name not in self.agenda.names:
                raise InputError(f"scores: {unknown('issue', name, self.agenda.names)}")
        self.scored = [n for n, name in enumerate(self.agenda.names) if name in spec.scores]
        """The numbers of the issues that have scores, which are the issues of `additive`."""
        self.additive = Preferences(
            Agenda([self.agenda.issues[number] for number in self.scored]),
            spec.model_dump(exclude={"formula", "cap"}),
        )
        self.cap = None if spec.cap is None else read_amount(spec.cap)
        self.reservation, self.decay = self.additive.reservation, self.additive.decay

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist(self, Limits(self.terms, ()), self.formula.steps)

    def score(self, choices: Choices) -> Amount:
        scores = self.additive.score([choices[number] for number in self.scored])
        total = Fraction(*self.formula.ratio(self.terms.of(choices))) + scores
        capped = total if self.cap is None else min(total, self.cap)
        return capped.numerator if capped.denominator == 1 else capped

    def points(self, choices: Choices) -> int:
        """The gain over having no deal, rounded down. So any loss at all is below 0."""
        return floor((self.score(choices) - self.reservation) * _POINTS_TO_A_UNIT)


AnyPreferences = Preferences | FormulaPreferences
