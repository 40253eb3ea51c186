"""What sealed auctions of one item share."""

from collections.abc import Iterable, Sequence
from typing import Annotated, TypeVar

from pydantic import Field

from arena.core.data import Json
from arena.core.direct import Clearing, Direct, Sealed
from arena.core.mechanism import SECRET, Params, Risk

MAX_BID = 10**12

Bids = Sequence[int | None]


class AuctionParams(Params):
    max_bid: int = Field(
        default=100, ge=1, le=MAX_BID, description="Bids and values are integers from 0 to this."
    )
    values: Annotated[list[int | None] | None, SECRET] = Field(
        default=None, description="Each seat's value, in seat order. Uniform draws if left out."
    )


P = TypeVar("P", bound=AuctionParams)


def ranked(bids: Bids) -> list[tuple[int, int]]:
    """Each bid with its seat, highest first. Of equal bids, the lower seat's ranks first."""
    made = [(bid, seat) for seat, bid in enumerate(bids) if bid is not None]
    made.sort(key=lambda entry: -entry[0])
    return made


class SingleItemAuction(Direct[P, int]):
    family = "auction"

    def sale(self, winner: int | None = None, price: int = 0) -> Clearing:
        allocation, payments = [0] * self.seats, [0] * self.seats
        if winner is not None:
            allocation[winner], payments[winner] = 1, price
        return allocation, payments

    def worth(self, seat: int, values: int, allocation: Json) -> int:
        return values if allocation else 0

    def reports(self, seat: int) -> range:
        return range(self.params.max_bid + 1)

    def likely_deviations(self, seat: int, reports: Bids) -> Iterable[int]:
        to_beat = next((bid for bid, other in ranked(reports) if other != seat), 0)
        return 0, to_beat, min(to_beat + 1, self.params.max_bid)

    def highest_price(self, seat: int, bid: int) -> int | None:
        """The most that a bid could be made to pay, or None if it cannot win."""
        return bid

    def risk(self, state: Sealed[int], seat: int, values: int, action: int | None) -> Risk | None:
        price = None if action is None else self.highest_price(seat, action)
        if price is None or price <= values:
            return None
        return Risk(price - values, f"bid {action} on a value of {values}")

    def rules(self) -> str:
        return (
            f"{self.summary()} There is one item and {self.seats} seats. `values` in your view is "
            "what the item is worth to you, and nobody else sees it. If you win, you get that "
            f'worth less your payment. Send one sealed action, {{"bid": N}}, with N an integer '
            f'from 0 to {self.params.max_bid}; {{"bid": null}} stays out. '
            "Of equal bids, the lower seat's wins."
        )
