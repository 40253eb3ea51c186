"""Solves a design problem: finds its optimal mechanism, or the subsidy that one would need."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.core.amounts import Amount
from arena.economics.design.formulation import Formulation
from arena.economics.design.linear import Unconfirmed
from arena.economics.design.market import Market, Rows
from arena.economics.design.problem import Problem
from arena.economics.design.recheck import (
    CLAIMS,
    Constraint,
    expected_revenue,
    expected_welfare,
    recheck,
)


@dataclass(frozen=True)
class DesignSolution:
    """The optimal mechanism for a design problem. `rows` is None if no mechanism exists."""

    problem: Problem = field(repr=False)
    market: Market = field(repr=False)
    first_best_welfare: Amount
    min_subsidy: Amount
    """The least `subsidy` with which a mechanism exists, under the problem's kind of budget."""
    min_expected_subsidy: Amount
    """The same, if the budget need only hold on average."""
    rows: Rows | None = field(default=None, repr=False)
    revenue: Amount | None = None
    welfare: Amount | None = None
    constraints: Sequence[Constraint] = ()

    @property
    def exists(self) -> bool:
        return self.rows is not None

    @property
    def claims(self) -> list[str]:
        return [each.name for each in self.constraints if each.holds and each.name in CLAIMS]

    @property
    def randomizes(self) -> bool:
        rows = (self.rows or {}).values()
        return any(0 < chance < 1 for row in rows for chance in row.chances)


def solve(problem: Problem) -> DesignSolution:
    market, subsidy = problem.market(), problem.allowed_subsidy()
    first_best = sum(market.probability(at) * market.first_best(at) for at in market.profiles())
    needed, needed_on_average = _least_subsidies(problem, market)
    if needed > subsidy:
        return DesignSolution(problem, market, first_best, needed, needed_on_average)
    rows = Formulation(problem, market, subsidy).best_rows()
    constraints = recheck(problem, market, rows)
    if any(constraint.required and not constraint.holds for constraint in constraints):
        raise Unconfirmed
    revenue, welfare = expected_revenue(market, rows), expected_welfare(market, rows)
    return DesignSolution(
        problem, market, first_best, needed, needed_on_average, rows, revenue, welfare, constraints
    )


def _least_subsidies(problem: Problem, market: Market) -> tuple[Amount, Amount]:
    """Find the least subsidies. They always exist, so even "no mechanism" is proved exactly."""
    if not problem.efficient:
        return 0, 0  # never trading meets every other constraint
    relaxed = problem.model_copy(update={"budget": "expected"})
    on_average = Formulation(relaxed, market, None).least_subsidy()
    if problem.budget == "unlimited":
        return 0, on_average
    if problem.budget == "expected":
        return on_average, on_average
    return Formulation(problem, market, None).least_subsidy(), on_average
