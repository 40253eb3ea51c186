"""Finds the Pareto frontier by listing every deal, which preferences with a formula need."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount
from arena.core.mechanism import Analysis
from arena.economics import frontier
from arena.economics.bargaining.additive import TooLarge
from arena.economics.bargaining.formula_preferences import AnyPreferences, FormulaPreferences
from arena.economics.bargaining.issues import Choices
from arena.economics.formulas.formula import Formula

MOST_STEPS = 40_000_000
"""The most work for an analysis: the number of deals, times the steps to score one for all."""
_STEPS_TO_RANK = 8
_STEPS_TO_RANK_FRACTIONS = 400
_STEPS_AMONG_MANY = 50
_MOST_OUTCOMES_NAMED = 100


def _divides_by_an_issue(formula: Formula) -> bool:
    is_one = formula.operator == "/" and bool(formula.operands[1].issues)
    return is_one or any(map(_divides_by_an_issue, formula.operands))


def _steps(party: AnyPreferences) -> int:
    if not isinstance(party, FormulaPreferences):
        return _STEPS_TO_RANK
    has_fractions = _divides_by_an_issue(party.formula)
    return party.formula.steps + (_STEPS_TO_RANK_FRACTIONS if has_fractions else _STEPS_TO_RANK)


def _points(party: AnyPreferences) -> tuple[NDArray[Any], int]:
    """Return every deal's points, and how many of them make one unit of utility."""
    sizes = [issue.size for issue in party.agenda.issues]
    varied = [number for number, size in enumerate(sizes) if size > 1]

    def along(issue: int, numbers: list[int]) -> NDArray[Any]:
        shape = [sizes[issue] if number == issue else 1 for number in varied]
        return np.array(numbers, dtype=object).reshape(shape or [1])

    top: Any = 0
    under: Any = 1
    if isinstance(party, FormulaPreferences):
        additive, scored, cap = party.additive, party.scored, party.cap
        top, under = party.formula.ratio(party.terms.of_many(list(map(range, sizes)), along))
    else:
        additive, scored, cap = party, list(range(len(sizes))), Fraction(party.best, party.scale)
    if not isinstance(under, int):
        top, under = np.frompyfunc(Fraction, 2, 1)(top, under), 1
    scale = lcm(under, additive.scale, 1 if cap is None else cap.denominator)
    points = top * (scale // under) + np.zeros([sizes[n] for n in varied] or [1], dtype=object)
    for issue, table in zip(scored, additive.tables, strict=True):
        points += along(
            issue, [table[at] * (scale // additive.scale) for at in range(sizes[issue])]
        )
    return (points if cap is None else np.minimum(points, int(cap * scale))).ravel(), scale


class ListedDeals:
    """Every deal's points for every party, with a row for each deal."""

    def __init__(self, parties: Sequence[AnyPreferences], limit: int) -> None:
        self._agenda = agenda = parties[0].agenda
        steps = sum(map(_steps, parties)) + _STEPS_AMONG_MANY * (len(parties) - 2)
        if agenda.size * steps > limit:
            raise TooLarge(
                f"with these formulas, an analysis covers at most {limit // steps:,} outcomes, "
                f"not {agenda.size:,}; use larger steps. It can still be played"
            )
        columns, self.scales = zip(*map(_points, parties), strict=True)
        self.points = frontier.as_matrix(np.column_stack(columns).tolist())
        self.reserved: list[Amount] = [
            party.reservation * scale for party, scale in zip(parties, self.scales, strict=True)
        ]

    def choices(self, row: int) -> Choices:
        found = []
        for issue in reversed(self._agenda.issues):
            row, choice = divmod(row, issue.size)
            found.append(choice)
        return found[::-1]


def analyze_listed(parties: Sequence[AnyPreferences], rounds: int) -> Analysis:
    """Give the same facts as `analyze_additive`."""
    agenda, listed = parties[0].agenda, ListedDeals(parties, MOST_STEPS)
    found = frontier.describe(listed.points, listed.reserved, listed.scales)
    efficient = frontier.unbeaten(listed.points)

    def deals(rows: frontier.Rows) -> list[list[int | str]]:
        named = efficient[rows[:_MOST_OUTCOMES_NAMED]].tolist()
        return [list(agenda.deal(listed.choices(row)).values()) for row in named]

    nash, kalai = frontier.solutions(listed.points[efficient], listed.reserved)
    facts = {"issues": agenda.names, **found.facts} | {
        "nash_outcomes": deals(nash),
        "kalai_smorodinsky_outcomes": deals(kalai),
        "discount": [float(party.decay(rounds, rounds)) for party in parties],
    }
    return found._replace(facts=facts)
