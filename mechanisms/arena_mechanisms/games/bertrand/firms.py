"""What each firm of `bertrand` knows of its own past."""

from collections import deque
from fractions import Fraction

from arena import Amount, JsonObject, write_amount
from arena.core.amounts import write_decimal
from arena_mechanisms.games.bertrand.params import PLANS_SHOWN

_COLUMNS = ("price", "quantity", "profit", "other_price")


class Firm:
    """One firm's cost, past sales and notes."""

    def __init__(self, cost: int, history: int, block_length: int) -> None:
        self.cost = cost
        self.prices: list[int] = []
        self.sold: Amount = 0
        self.revenue: Amount = 0
        self.messages_sent = 0
        self.history: deque[JsonObject] = deque(maxlen=history)
        self.blocks: deque[JsonObject] = deque(maxlen=PLANS_SHOWN)
        self.notes: deque[JsonObject] = deque(maxlen=PLANS_SHOWN)
        self._block_length = block_length
        self._block: list[tuple[Amount, ...]] = []

    def sell(self, price: int, quantity: Amount, other_price: int) -> None:
        self.prices.append(price)
        self.sold += quantity
        self.revenue += price * quantity
        row = price, quantity, (price - self.cost) * quantity, other_price
        written = dict(zip(_COLUMNS, map(write_amount, row), strict=True))
        self.history.append({"round": len(self.prices), **written})
        if self._block_length:
            self._block.append(row)
            if len(self._block) == self._block_length:
                self._close_block()

    def _close_block(self) -> None:
        last, length = len(self.prices), self._block_length
        means = {
            name: write_decimal(Fraction(sum(column), length), 2)
            for name, column in zip(_COLUMNS, zip(*self._block, strict=True), strict=True)
        }
        self.blocks.append({"rounds": [last - length + 1, last], **means})
        self._block.clear()
