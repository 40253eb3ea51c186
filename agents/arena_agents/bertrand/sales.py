"""What a firm in `bertrand` can work out about demand from its own sales."""

from fractions import Fraction
from typing import NamedTuple

from arena import Amount, JsonObject, Turn, read_amount


class Sale(NamedTuple):
    """Both firms' prices in one round, and what this firm sold."""

    price: int
    other_price: int
    quantity: Amount


def unseen_rounds(turn: Turn, reader: str) -> list[JsonObject]:
    """The rounds of the history that `reader` has not been given before."""
    history: list[JsonObject] = turn.view["history"]
    played = turn.view["round"] - 1
    unseen = played - turn.memory.get(f"read by {reader}", 0)
    turn.memory[f"read by {reader}"] = played
    return history[-unseen:] if unseen else []


class LearnedDemand:
    """A firm's estimate of demand, from its own sales.

    It takes sales to be linear in both prices, so three rounds that differ enough fix it. If a
    later round refutes that, the goods are identical, and the cheaper firm sells them all.
    """

    def __init__(self) -> None:
        self._sales: list[Sale] = []
        self._slopes: tuple[Amount, Amount] | None = None
        """Units for a cent more on its own price, and on the other's."""
        self._is_refuted = False
        self._when_cheaper: dict[int, Amount] = {}

    def add(self, row: JsonObject) -> None:
        sale = Sale(row["price"], row["other_price"], read_amount(row["quantity"]))
        if sale.quantity and sale.price < sale.other_price and len(self._when_cheaper) < 2:
            self._when_cheaper[sale.price] = sale.quantity
        if self._slopes and (len(self._sales) == 3 or sale[1] == self._sales[0].other_price):
            self._is_refuted |= max(self._on_the_line(*sale[:2]), 0) != sale.quantity
        # Sales stop at 0, so a round without any is off the line.
        if sale.quantity and len(self._sales) < 3 and self._tells_more(sale):
            self._sales.append(sale)
            self._slopes = self._fit()

    def _tells_more(self, sale: Sale) -> bool:
        if len(self._sales) < 2:
            return all(sale[:2] != known[:2] for known in self._sales)
        (own_1, other_1, _), (own_2, other_2, _) = self._changes([*self._sales, sale])
        return own_1 * other_2 != own_2 * other_1

    @staticmethod
    def _changes(sales: list[Sale]) -> list[Sale]:
        (price, other_price, quantity), *later = sales
        return [Sale(p - price, o - other_price, q - quantity) for p, o, q in later]

    def _fit(self) -> tuple[Amount, Amount] | None:
        match self._changes(self._sales):
            case [(own, 0, sold)]:  # the other's price has never changed
                return Fraction(sold, own), 0
            case [(own_1, other_1, sold_1), (own_2, other_2, sold_2)]:
                determinant = own_1 * other_2 - own_2 * other_1
                return (
                    Fraction(sold_1 * other_2 - sold_2 * other_1, determinant),
                    Fraction(own_1 * sold_2 - own_2 * sold_1, determinant),
                )
        return None

    def _on_the_line(self, price: int, other_price: int) -> Amount:
        assert self._slopes is not None
        (own, cross), known = self._slopes, self._sales[0]
        return (
            known.quantity + own * (price - known.price) + cross * (other_price - known.other_price)
        )

    def best_reply(self, other_price: int, cost: int) -> int | None:
        """Return the most profitable price, or None while too little is known."""
        if self._is_refuted:
            return self._undercut(other_price, cost)
        if self._slopes is None or self._slopes[0] >= 0:
            return None
        return _best_on_line(self._on_the_line(cost, other_price), self._slopes[0], cost)

    def _undercut(self, other_price: int, cost: int) -> int:
        """Return a cent less than the rival's price, or the monopoly price if that is lower."""
        if len(self._when_cheaper) < 2:
            return other_price - 1
        (price_1, sold_1), (price_2, sold_2) = self._when_cheaper.items()
        slope = Fraction(sold_2 - sold_1, price_2 - price_1)
        alone = _best_on_line(sold_1 + slope * (cost - price_1), slope, cost)
        return min(other_price - 1, alone)


def _best_on_line(sold_at_cost: Amount, slope: Amount, cost: int) -> int:
    """Return the best price under linear demand: halfway from the cost to where nothing sells."""
    return cost + round(Fraction(sold_at_cost, -2 * slope))
