"""Checks a designed mechanism's table in exact arithmetic, independently of the linear program."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.economics.design.market import Market, MarketRow, Profile, Rows
from arena.economics.design.problem import Problem

CLAIMS = (
    "incentive_compatibility",
    "bayesian_incentive_compatibility",
    "individual_rationality",
    "interim_individual_rationality",
    "budget_balance",
    "efficiency",
)

Menu = tuple[Sequence[Amount], Sequence[tuple[Amount, Amount]]]
"""What trading is worth to each type of a seat, and the chance and payment of each bid."""


class Constraint(NamedTuple):
    """One property of a designed mechanism, and the margin by which it holds or fails."""

    name: str
    required: bool
    slack: Amount
    """The margin in the worst case. Below 0, the constraint fails by that much."""

    @property
    def holds(self) -> bool:
        return self.slack >= 0


def expected_revenue(market: Market, rows: Rows) -> Amount:
    return sum(market.probability(profile) * sum(row.payments) for profile, row in rows.items())


def expected_welfare(market: Market, rows: Rows) -> Amount:
    return sum(market.probability(at) * _welfare(market, at, row) for at, row in rows.items())


def recheck(problem: Problem, market: Market, rows: Rows) -> list[Constraint]:
    """Check every property that could be claimed, and the problem's own budget."""
    ex_post: list[Menu] = [
        (market.worths(seat), [(rows[at].chances[seat], rows[at].payments[seat]) for at in line])
        for seat in market.seats
        for line in market.lines(seat)
    ]
    interim: list[Menu] = [(market.worths(s), market.interim(rows, s)) for s in market.seats]
    takings = [sum(row.payments) for row in rows.values()]
    waste = max(market.first_best(at) - _welfare(market, at, row) for at, row in rows.items())
    subsidy = problem.allowed_subsidy()
    at_each_profile = problem.budget in ("ex_post", "balanced")
    dominant, never_loses = problem.incentives == "dominant", problem.participation == "ex_post"
    constraints = [
        Constraint("incentive_compatibility", dominant, _cost_of_lying(ex_post)),
        Constraint("bayesian_incentive_compatibility", True, _cost_of_lying(interim)),
        Constraint("individual_rationality", never_loses, _least_utility(ex_post)),
        Constraint("interim_individual_rationality", True, _least_utility(interim)),
        Constraint("budget_balance", at_each_profile and not subsidy, min(takings)),
        Constraint("efficiency", problem.efficient, -waste),
    ]
    if problem.budget == "expected":
        spare = expected_revenue(market, rows) + subsidy
        constraints.append(Constraint("expected_budget", True, spare))
    if at_each_profile and subsidy:
        constraints.append(Constraint("within_subsidy", True, min(takings) + subsidy))
    if problem.budget == "balanced":
        constraints.append(Constraint("keeps_nothing", True, -max(takings)))
    return constraints


def _welfare(market: Market, profile: Profile, row: MarketRow) -> Amount:
    pairs = zip(market.worths_at(profile), row.chances, strict=True)
    return sum(worth * chance for worth, chance in pairs)


def _cost_of_lying(menus: Iterable[Menu]) -> Amount:
    return min(
        (
            worth * (offers[own][0] - chance) - (offers[own][1] - payment)
            for worths, offers in menus
            for own, worth in enumerate(worths)
            for report, (chance, payment) in enumerate(offers)
            if report != own
        ),
        default=0,
    )


def _least_utility(menus: Iterable[Menu]) -> Amount:
    return min(
        worth * chance - payment
        for worths, offers in menus
        for worth, (chance, payment) in zip(worths, offers, strict=True)
    )
