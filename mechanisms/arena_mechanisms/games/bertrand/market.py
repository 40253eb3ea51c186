"""Linear demand for two firms' goods, and the prices that theory predicts. Money is in cents."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, lcm
from typing import NamedTuple

from arena import Amount

FIRMS = (0, 1)


class Benchmarks(NamedTuple):
    """The prices and profits that theory predicts. Each member has an entry for each firm."""

    nash_prices: list[Fraction]
    cartel_prices: list[Fraction]
    nash_profits: list[Amount]
    cartel_profits: list[Amount]
    cheating_profits: list[Amount]
    """From the best reply to the other's cartel price."""

    def gain(self, joint_profit: Amount) -> Fraction | None:
        """Place a joint profit on a scale from 0, at the Nash profits, to 1, at the cartel's."""
        nash, cartel = sum(self.nash_profits), sum(self.cartel_profits)
        return Fraction(joint_profit - nash, cartel - nash) if cartel != nash else None

    def critical_discount(self, firm: int) -> Fraction | None:
        """The least discount factor at which Nash prices for ever deter the firm's cheating."""
        cheating, cartel = self.cheating_profits[firm], self.cartel_profits[firm]
        nash = self.nash_profits[firm]
        return Fraction(cheating - cartel, cheating - nash) if cartel > nash else None


class Market:
    """The demand for the two firms' goods.

    Inverse demand is p_i = a - beta q_i - d q_j, and `substitutability` is d / beta.
    """

    def __init__(self, choke_price: int, slope: Amount, substitutability: Amount) -> None:
        self._a, self._beta = choke_price, Fraction(slope)
        self._d = self._beta * substitutability
        self._alpha = choke_price * (self._beta - self._d)
        self._is_identical = substitutability == 1
        # In integers, since a round's sales would cost several times more in Fractions.
        scale = self._beta**2 - self._d**2 or 1
        terms = [term / scale for term in (self._alpha, self._beta, self._d)]
        self._denominator = lcm(*(term.denominator for term in terms))
        self._base, self._own, self._cross = (int(term * self._denominator) for term in terms)

    def quantity(self, price: Amount, rival_price: Amount) -> Amount:
        if self._is_identical:
            if price > rival_price:
                return 0
            return max(self._a - price, 0) / self._beta / (2 if price == rival_price else 1)
        sold = max(self._base - self._own * price + self._cross * rival_price, 0)
        return sold if self._denominator == 1 else Fraction(sold, self._denominator)

    def profit(self, price: Amount, rival_price: Amount, cost: int) -> Amount:
        return (price - cost) * self.quantity(price, rival_price)

    def profits(self, prices: Sequence[Amount], costs: Sequence[int]) -> list[Amount]:
        return [self.profit(prices[firm], prices[1 - firm], costs[firm]) for firm in FIRMS]

    def best_reply(self, rival_price: Amount, cost: int) -> Fraction:
        """Return the most profitable price against the rival's. The goods must not be identical."""
        return (self._alpha + self._d * rival_price + self._beta * cost) / (2 * self._beta)

    def _nash_price(self, cost: int, rival_cost: int) -> Fraction:
        alpha, beta, d = self._alpha, self._beta, self._d
        return ((2 * beta + d) * alpha + 2 * beta**2 * cost + beta * d * rival_cost) / (
            4 * beta**2 - d**2
        )

    def collusive_bands(self, theory: Benchmarks) -> list[tuple[int, int]]:
        """Return each firm's collusive prices, as cents above one bound and up to another.

        Rounding is not collusion: best replies in whole cents reach the cent above a Nash price.
        With identical goods so does a cent over cost, since to undercut it earns nothing.
        """
        limits = zip(theory.nash_prices, theory.cartel_prices, strict=True)
        return [(ceil(nash) + self._is_identical, ceil(cartel)) for nash, cartel in limits]

    def _cheating_profit(self, rival_price: Fraction, cost: int) -> Amount:
        if self._is_identical:  # the slightest cut takes the rival's half too
            return 2 * self.profit(rival_price, rival_price, cost)
        return self.profit(self.best_reply(rival_price, cost), rival_price, cost)

    def benchmarks(self, costs: Sequence[int]) -> Benchmarks | None:
        """Return what theory predicts.

        Its formulas fail, giving None, if a firm would sell nothing.
        """
        nash = [self._nash_price(costs[firm], costs[1 - firm]) for firm in FIRMS]
        cartel = [Fraction(self._a + cost, 2) for cost in costs]
        if not all(self.quantity(p[firm], p[1 - firm]) for p in (nash, cartel) for firm in FIRMS):
            return None
        cheating = [self._cheating_profit(cartel[1 - firm], costs[firm]) for firm in FIRMS]
        return Benchmarks(
            nash, cartel, self.profits(nash, costs), self.profits(cartel, costs), cheating
        )
