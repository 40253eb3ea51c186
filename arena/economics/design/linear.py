"""Solves linear programs exactly.

HiGHS finds an optimal vertex in floating point. The vertex and its dual prices are then computed
again in fractions, and accepted only if they prove each other optimal. If they do not, HiGHS
solves for the remaining error, magnified: the iterative refinement of Gleixner, Steffy and Wolter.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from arena.core.amounts import Amount
from arena.core.errors import ArenaError
from arena.economics.design.equations import Terms, evaluate, solve_equations

_ROUNDS = 16
_ZOOM_STEP = 10**4
_PIVOTS_PER_VARIABLE = 20
_NEGLIGIBLE = 1e-8
_FAR = 10**6
"""Magnified costs and bounds are cut off here, to stay in the range that HiGHS handles well."""


class Unconfirmed(ArenaError):
    """The error for a solver's answer that could not be confirmed in exact arithmetic."""

    def __init__(self) -> None:
        super().__init__(
            "the solver's answer could not be confirmed in exact arithmetic; "
            "round the values, or remove those that are extremely unlikely"
        )


class _Estimate(NamedTuple):
    values: list[Amount]
    prices: list[Amount]
    at_bounds: dict[int, Amount]
    costless: list[int]
    """The variables whose reduced cost seems to be zero."""


class LinearProgram:
    """A linear program with bounded variables, and rows that must each add up to zero."""

    def __init__(self) -> None:
        self._bounds: list[tuple[Amount | None, Amount | None]] = []
        self._rows: list[Terms] = []
        self._columns: list[dict[int, Amount]] = []

    def variable(self, low: Amount | None = None, high: Amount | None = None) -> int:
        self._bounds.append((low, high))
        self._columns.append({})
        return len(self._bounds) - 1

    def total(self, terms: Terms, low: Amount | None = None, high: Amount | None = None) -> int:
        """A variable that equals a sum. With bounds, it is a constraint."""
        total = self.variable(low, high)
        row = {**terms, total: -1}
        for variable, factor in row.items():
            self._columns[variable][len(self._rows)] = factor
        self._rows.append(row)
        return total

    def maximize(self, objective: Terms) -> list[Amount]:
        """An optimal point. Only optimal points stay feasible, so a further call breaks ties."""
        unit = Fraction(max(max(objective.values()), -min(objective.values())) or 1)
        costs = [-objective.get(variable, 0) / unit for variable in range(len(self._bounds))]
        estimate = _Estimate([0] * len(self._bounds), [0] * len(self._rows), {}, [])
        zoom = cost_zoom = 1
        for _ in range(_ROUNDS):
            estimate = self._refine(estimate, costs, zoom, cost_zoom) or estimate
            values = self._vertex(estimate)
            if not self._is_feasible(values):
                zoom *= _ZOOM_STEP
                continue
            equations = ((self._columns[at], costs[at]) for at in estimate.costless)
            reduced = self._reduced(costs, solve_equations(equations, estimate.prices))
            if self._is_optimal(values, reduced):
                for variable, cost in enumerate(reduced):
                    if cost:
                        self._bounds[variable] = values[variable], values[variable]
                return values
            # A better vertex may be far away, so only the costs stay magnified.
            estimate, zoom = estimate._replace(values=values), 1
            cost_zoom *= _ZOOM_STEP
        raise Unconfirmed

    def _reduced(self, costs: Sequence[Amount], prices: Sequence[Amount]) -> list[Amount]:
        columns = zip(costs, self._columns, strict=True)
        return [cost - evaluate(column, prices) for cost, column in columns]

    def _refine(
        self, old: _Estimate, costs: Sequence[Amount], zoom: int, cost_zoom: int
    ) -> _Estimate | None:
        from scipy.optimize import linprog
        from scipy.sparse import coo_array

        entries = [
            (float(factor), index, variable)
            for index, row in enumerate(self._rows)
            for variable, factor in row.items()
        ]
        factors, *places = zip(*entries, strict=True)
        room = [
            (
                None if low is None else _magnified(low - value, zoom),
                None if high is None else _magnified(high - value, zoom),
            )
            for (low, high), value in zip(self._bounds, old.values, strict=True)
        ]
        # SciPy's type stubs leave out the sparse matrices that linprog takes.
        matrix: Any = coo_array((factors, places), shape=(len(self._rows), len(room)))
        found = linprog(
            [_magnified(cost, cost_zoom) for cost in self._reduced(costs, old.prices)],
            A_eq=matrix,
            b_eq=[_magnified(-evaluate(row, old.values), zoom) for row in self._rows],
            bounds=room,
            method="highs-ds",
            # Presolve mistakes rounding for infeasibility, so each retry goes without it.
            options={
                "presolve": zoom == cost_zoom == 1,
                "maxiter": _PIVOTS_PER_VARIABLE * len(room),
            },
        )
        if not found.success or found.x is None:
            return None
        values = _corrected(old.values, found.x, zoom)
        at_bounds = {
            variable: bound
            for variable, bounds in enumerate(self._bounds)
            for bound in bounds
            if bound is not None and _is_negligible(values[variable] - bound, zoom)
        }
        prices = _corrected(old.prices, found.eqlin.marginals, cost_zoom)
        reduced = self._reduced(costs, prices)
        costless = [at for at, cost in enumerate(reduced) if _is_negligible(cost, cost_zoom)]
        return _Estimate(values, prices, at_bounds, costless)

    def _vertex(self, estimate: _Estimate) -> list[Amount]:
        pinned = [({variable: 1}, bound) for variable, bound in estimate.at_bounds.items()]
        return solve_equations([*pinned, *((row, 0) for row in self._rows)], estimate.values)

    def _is_feasible(self, values: Sequence[Amount]) -> bool:
        return not any(evaluate(row, values) for row in self._rows) and all(
            (low is None or low <= value) and (high is None or value <= high)
            for (low, high), value in zip(self._bounds, values, strict=True)
        )

    def _is_optimal(self, values: Sequence[Amount], reduced: Sequence[Amount]) -> bool:
        """Complementary slackness, which proves a feasible point optimal."""
        return all(
            not cost or value == (low if cost > 0 else high)
            for (low, high), value, cost in zip(self._bounds, values, reduced, strict=True)
        )


def _magnified(amount: Amount, zoom: int) -> float:
    return float(max(-_FAR, min(_FAR, amount * zoom)))


def _is_negligible(amount: Amount, zoom: int) -> bool:
    return abs(_magnified(amount, zoom)) < _NEGLIGIBLE


def _corrected(amounts: Sequence[Amount], steps: Iterable[float], zoom: int) -> list[Amount]:
    return [
        amount + Fraction(step).limit_denominator(10**12) / zoom
        for amount, step in zip(amounts, steps, strict=True)
    ]
