"""The PACT benchmark's measures of one game. Each list is the buyer's and then the seller's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from arena import JsonObject


@dataclass
class RoundTotals:
    """The running totals of a game's quotes and trades."""

    trades: int = 0
    paid: int = 0
    quotes: list[int] = field(default_factory=lambda: [0, 0])
    quoted: list[int] = field(default_factory=lambda: [0, 0])
    """The sum of each seat's quotes."""
    trades_by_round: list[int] = field(default_factory=list)

    def add(self, bid: int | None, ask: int | None, price: int | None) -> None:
        if bid is not None:
            self.quotes[0] += 1
            self.quoted[0] += bid
        if ask is not None:
            self.quotes[1] += 1
            self.quoted[1] += ask
        self.trades_by_round.append(0 if price is None else 1)
        if price is not None:
            self.trades += 1
            self.paid += price

    def profits(self, value: int, cost: int) -> tuple[int, int]:
        return self.trades * value - self.paid, self.paid - self.trades * cost

    def measures(
        self, value: int, cost: int, rounds: int, divide: Callable[[int, int], object] = Fraction
    ) -> JsonObject:
        def ratio(amount: int, out_of: int) -> object:
            return divide(amount, out_of) if out_of > 0 else None

        profits, most = self.profits(value, cost), rounds * (value - cost)
        margins = self.quotes[0] * value - self.quoted[0], self.quoted[1] - self.quotes[1] * cost
        return {
            "efficiency": ratio(sum(profits), most),
            "profit_per_round": [ratio(profit, rounds) for profit in profits],
            "surplus_share": [ratio(max(profit, 0), most) for profit in profits],
            "quote_offset": list(map(ratio, margins, self.quotes)),
            "trade_offset": [ratio(profit, self.trades) for profit in profits],
        }
