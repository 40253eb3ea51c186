"""Reads and checks a design problem as its user writes it."""

import re
from collections.abc import Sequence
from math import gcd, lcm, prod
from typing import Annotated, Literal

from pydantic import Field, field_validator

from arena.core.amounts import Amount, Number, read_amount, write_amount
from arena.core.data import Model
from arena.core.errors import InputError, naming
from arena.economics.design.market import Market, Trader

MAX_BIDDERS = 8
MAX_VALUES = 100
MAX_SIZE = 3000
"""The number of profiles of values, times the number of seats."""
MAX_DIGITS = 18
"""For a list of numbers, written as integers over their common denominator."""

Numbers = Annotated[list[Number], Field(min_length=1, max_length=MAX_VALUES)]


def _amounts(written: Sequence[int | str], key: str) -> list[Amount]:
    amounts = [read_amount(number) for number in written]
    if min(amounts) < 0:
        raise InputError(f"{key} cannot be negative, but {write_amount(min(amounts))} is")
    if max(1, *amounts) * lcm(*(amount.denominator for amount in amounts)) > 10**MAX_DIGITS:
        raise InputError(f"{key} need more than the limit of {MAX_DIGITS} digits; round them")
    return amounts


class Prior(Model):
    """A trader's possible values with their weights or probabilities, as the user writes them."""

    name: Annotated[str, Field(min_length=1, max_length=60)] | None = None
    values: Numbers
    weights: Numbers | None = None
    probabilities: Numbers | None = None

    def trader(self, place: str, role: str) -> Trader:
        with naming(place):
            values = _amounts(self.values, "values")
            for written, value in zip(self.values, values, strict=True):
                if values.count(value) > 1:
                    raise InputError(f"the value {written} appears twice")
            pairs = sorted(zip(values, self._integer_weights(), strict=True))
        return Trader(role, [value for value, _ in pairs], [weight for _, weight in pairs])

    def _integer_weights(self) -> list[int]:
        if self.weights and self.probabilities:
            raise InputError("give weights or probabilities, not both")
        key = "probabilities" if self.probabilities else "weights"
        weights = _amounts(self.probabilities or self.weights or [1] * len(self.values), key)
        if len(weights) != len(self.values):
            raise InputError(f"there are {len(self.values)} values but {len(weights)} {key}")
        if 0 in weights:
            raise InputError(f"the value {self.values[weights.index(0)]} has weight 0; remove it")
        if self.probabilities and sum(weights) != 1:
            raise InputError(
                f"the probabilities add up to {write_amount(sum(weights))}, not 1; "
                'write fractions such as "1/3", or call them weights'
            )
        denominator = lcm(*(weight.denominator for weight in weights))
        whole = [int(weight * denominator) for weight in weights]
        return [weight // gcd(*whole) for weight in whole]


class Bidder(Prior):
    """The prior of a bidder, or of `count` identical bidders."""

    count: int = Field(default=1, ge=1, le=MAX_BIDDERS)


class Problem(Model):
    """A design problem: the traders, the objective and the constraints."""

    name: str = "designed"
    objective: Literal["revenue", "welfare"]
    incentives: Literal["dominant", "bayesian"] = "dominant"
    participation: Literal["ex_post", "interim"] = "ex_post"
    budget: Literal["ex_post", "balanced", "expected", "unlimited"] = "ex_post"
    subsidy: Number = 0
    efficient: bool = False
    bidders: Annotated[list[Bidder], Field(min_length=1, max_length=MAX_BIDDERS)] | None = None
    buyer: Prior | None = None
    seller: Prior | None = None

    @field_validator("name")
    @classmethod
    def _can_name_a_tool(cls, name: str) -> str:
        if not re.fullmatch("[a-z][a-z0-9_]{0,58}", name):
            raise InputError("use up to 59 of a-z, 0-9 and _, a letter first, as in my_auction")
        return name

    def allowed_subsidy(self) -> Amount:
        subsidy = read_amount(self.subsidy)
        if not 0 <= subsidy <= 10**MAX_DIGITS:
            raise InputError(f"subsidy must be from 0 to 10^{MAX_DIGITS}")
        if subsidy and self.budget == "unlimited":
            raise InputError('subsidy has no meaning with budget = "unlimited"')
        return subsidy

    def market(self) -> Market:
        if self.bidders and not (self.buyer or self.seller):
            market = Market("auction", _seated(self.bidders))
        elif self.buyer and self.seller and not self.bidders:
            sides = {"buyer": self.buyer, "seller": self.seller}
            traders = [prior.trader(side, prior.name or side) for side, prior in sides.items()]
            market = Market("trade", traders)
        else:
            raise InputError("give either bidders, for an auction, or a buyer and a seller")
        seats = len(market.traders)
        profiles = prod(len(trader.values) for trader in market.traders)
        if seats > MAX_BIDDERS:
            raise InputError(f"there are {seats} bidders, and the limit is {MAX_BIDDERS}")
        if profiles * seats > MAX_SIZE:
            raise InputError(
                f"{profiles} profiles of values times {seats} seats is beyond the limit of "
                f"{MAX_SIZE}; use fewer values"
            )
        return market


def _seated(bidders: Sequence[Bidder]) -> list[Trader]:
    return [
        bidder.trader(f"bidders.{index}", bidder.name or "bidder")
        for index, bidder in enumerate(bidders)
        for _ in range(bidder.count)
    ]
