"""States a design problem as a linear program, with a chance and a payment per seat and profile."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.economics.design.equations import Terms
from arena.economics.design.linear import LinearProgram
from arena.economics.design.market import Market, MarketRow, Profile, Rows
from arena.economics.design.problem import Problem


class _Offer(NamedTuple):
    """The variables for the chance and the payment that one bid gets."""

    chance: int
    payment: int


class Formulation:
    """The linear program of one design problem, which can be solved once.

    A `subsidy` of None is left for the solver to choose.
    """

    def __init__(self, problem: Problem, market: Market, subsidy: Amount | None) -> None:
        self._problem, self._market = problem, market
        self._program = LinearProgram()
        # Money is counted in units of the highest value, since HiGHS's tolerances are absolute.
        self._unit = Fraction(max(trader.values[-1] for trader in market.traders) or 1)
        limit = None if subsidy is None else subsidy / self._unit
        self._subsidy = self._program.variable(limit or 0, limit)
        self._offers = {profile: self._offers_at(profile) for profile in market.profiles()}
        for seat in market.seats:
            self._constrain_seat(seat)
        self._constrain_budget()

    def least_subsidy(self) -> Amount:
        return self._program.maximize({self._subsidy: -1})[self._subsidy] * self._unit

    def best_rows(self) -> Rows:
        """The optimum. Ties in revenue go to the higher welfare, and the other way round."""
        goals = [self._revenue(), self._welfare()]
        for goal in goals if self._problem.objective == "revenue" else reversed(goals):
            values = self._program.maximize(goal)
        return {
            profile: MarketRow(
                [values[offer.chance] for offer in offers],
                [values[offer.payment] * self._unit for offer in offers],
            )
            for profile, offers in self._offers.items()
        }

    def _offers_at(self, profile: Profile) -> list[_Offer]:
        market, program, efficient = self._market, self._program, self._problem.efficient
        best = market.first_best(profile)
        chances: dict[int, int] = {}
        for deal, gain in zip(market.deals, market.gains(profile), strict=True):
            chances |= dict.fromkeys(deal, program.variable(0, int(gain == best or not efficient)))
        program.total(dict.fromkeys(chances.values(), 1), int(efficient and best > 0), 1)
        # An optimal auction has no need to pay a bidder, unless it must hand its revenue back.
        only_charges = market.setting == "auction" and self._problem.budget != "balanced"
        least = 0 if only_charges else None
        return [_Offer(chances[seat], program.variable(least)) for seat in market.seats]

    def _constrain_seat(self, seat: int) -> None:
        problem, market = self._problem, self._market
        worths = [worth / self._unit for worth in market.worths(seat)]
        lines = list(market.lines(seat))
        menus = [[self._offers[profile][seat] for profile in line] for line in lines]
        expected = []
        if problem.incentives == "bayesian" or problem.participation == "interim":
            weights = [market.probability(line[0], given=seat) for line in lines]
            expected = [[self._average(offers, weights) for offers in zip(*menus, strict=True)]]
        for menu in menus if problem.incentives == "dominant" else expected:
            # With values on a line, a type that envies neither neighbour envies nobody.
            for lower, higher in pairwise(range(len(menu))):
                for own, other in ((lower, higher), (higher, lower)):
                    lie = _utility(worths[own], menu[other])
                    forgone = {variable: -factor for variable, factor in lie.items()}
                    self._program.total(_utility(worths[own], menu[own]) | forgone, 0)
        for menu in menus if problem.participation == "ex_post" else expected:
            for worth, offer in zip(worths, menu, strict=True):
                self._program.total(_utility(worth, offer), 0)

    def _average(self, offers: Sequence[_Offer], weights: Sequence[Amount]) -> _Offer:
        chance, payment = (
            self._program.total(dict(zip(variables, weights, strict=True)))
            for variables in zip(*offers, strict=True)
        )
        return _Offer(chance, payment)

    def _constrain_budget(self) -> None:
        budget = self._problem.budget
        if budget == "expected":
            self._program.total({**self._revenue(), self._subsidy: 1}, 0)
        elif budget != "unlimited":
            for offers in self._offers.values():
                takings = {offer.payment: 1 for offer in offers}
                self._program.total({**takings, self._subsidy: 1}, 0)
                if budget == "balanced":
                    self._program.total(takings, high=0)

    def _revenue(self) -> Terms:
        return {
            offer.payment: self._market.probability(profile)
            for profile, offers in self._offers.items()
            for offer in offers
        }

    def _welfare(self) -> Terms:
        market = self._market
        return {
            offers[deal[0]].chance: market.probability(profile) * gain / self._unit
            for profile, offers in self._offers.items()
            for deal, gain in zip(market.deals, market.gains(profile), strict=True)
        }


def _utility(worth: Amount, offer: _Offer) -> dict[int, Amount]:
    return {offer.chance: worth, offer.payment: -1}
