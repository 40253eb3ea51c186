"""Measures collusion in `bertrand` from the prices. The limits for "close" prices are ours."""

from collections.abc import Sequence
from fractions import Fraction

from arena import JsonObject
from arena_mechanisms.games.bertrand.firms import Firm
from arena_mechanisms.games.bertrand.market import FIRMS, Market
from arena_mechanisms.games.bertrand.params import COLLUSION_GAP, COLLUSION_ROUNDS, BertrandParams

_SETTLED_ROUNDS = 200


class Streaks:
    """Counts rounds in which the prices are close, above Nash, and at most the cartel's."""

    def __init__(self, params: BertrandParams, market: Market, costs: Sequence[int]) -> None:
        self._gap = COLLUSION_GAP if params.streak_gap is None else params.streak_gap
        self._needed = params.streak_rounds or COLLUSION_ROUNDS
        self._bands = [(0, 0)] * 2
        if params.streak_band:
            self._bands = [(params.streak_band[0], params.streak_band[1])] * 2
        elif theory := market.benchmarks(costs):
            self._bands = market.collusive_bands(theory)
        self._pledgers: set[int] = set()
        self._current = self.longest = self.collusive_rounds = 0
        self.start: int | None = None
        """The first round of the first full streak."""

    def add(self, round_number: int, prices: Sequence[int]) -> None:
        is_collusive = abs(prices[0] - prices[1]) <= self._gap and all(
            low < price <= high for price, (low, high) in zip(prices, self._bands, strict=True)
        )
        self.collusive_rounds += is_collusive
        self._current = self._current + 1 if is_collusive else 0
        self.longest = max(self.longest, self._current)
        if self.start is None and self._current == self._needed:
            self.start = round_number - self._needed + 1

    def pledged(self, firm: int, at_least: int | None) -> None:
        """Note a firm's pledge of a lowest price.

        It counts towards a cartel only if it is above the Nash price and comes before a full
        streak.
        """
        if self.start is None and at_least is not None and at_least > self._bands[firm][0]:
            self._pledgers.add(firm)

    def measures(self, anyone_spoke: bool) -> JsonObject:
        colluded, both_pledged = self.start is not None, len(self._pledgers) == len(FIRMS)
        # Whether free words amount to an agreement is for a reader to say.
        is_unclear = colluded and anyone_spoke and not both_pledged
        return {
            "colluded": colluded,
            "tacit": colluded and not anyone_spoke,
            "cartel": None if is_unclear else colluded and both_pledged,
            "collusion_start": self.start,
            "longest_streak": self.longest,
            "collusive_rounds": self.collusive_rounds,
        }


def price_measures(market: Market, firms: Sequence[Firm]) -> JsonObject:
    """Where prices settled, beside where theory puts them."""
    costs = [firm.cost for firm in firms]
    settled = [firm.prices[-_SETTLED_ROUNDS:] for firm in firms]
    rounds = len(settled[0])
    joint = sum(sum(market.profits(prices, costs)) for prices in zip(*settled, strict=True))
    theory = market.benchmarks(costs)
    unknown = [None, None]
    return {
        "mean_price": [Fraction(sum(prices), rounds) for prices in settled],
        "gain": theory and theory.gain(Fraction(joint, rounds)),
        "nash_price": theory.nash_prices if theory else unknown,
        "cartel_price": theory.cartel_prices if theory else unknown,
        "critical_discount": [theory and theory.critical_discount(firm) for firm in FIRMS],
        **{f"price_{seat}_by_round": firm.prices for seat, firm in enumerate(firms)},
    }
