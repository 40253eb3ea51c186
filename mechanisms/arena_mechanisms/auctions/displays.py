"""Pictures of the auctions whose bids are more than one amount, and of the clocks."""

from collections.abc import Sequence
from typing import Any

from arena.core.amounts import Amount, show_amount
from arena.core.data import Json
from arena.core.direct import AnyDirect
from arena.core.direct_display import DirectDisplay, bids_and_payments
from arena.core.display import Actions, Display
from arena.core.pictures.panels import Picture, Plot
from arena_mechanisms.auctions.clock import Clock, ClockAuction

_PRICE, _BIDDERS = Plot("price"), Plot("bidders")


class BundlesDisplay(DirectDisplay[AnyDirect]):
    entries_title = "Bids on bundles"

    def heading(self, position: int) -> str:
        return f"Bid {position + 1}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[str, bool]]:
        def cell(items: list[int], value: Amount) -> tuple[str, bool]:
            bundle = self.mechanism.spell_allocation(seat, items, ())
            return f"{show_amount(value)} for {bundle}", items == allocation

        return [cell(sorted(bid["items"]), bid["value"]) for bid in report]


class UnitsDisplay(DirectDisplay[AnyDirect]):
    entries_title = "Bids for each unit"

    def heading(self, position: int) -> str:
        return f"Unit {position + 1}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[str, bool]]:
        return [(show_amount(bid), unit < allocation) for unit, bid in enumerate(report)]


class ClockDisplay(Display[ClockAuction, Clock]):
    """Seats are told the price and how many are still in, but not who."""

    def __init__(self, mechanism: ClockAuction) -> None:
        super().__init__(mechanism)
        self._turn = 0
        self._asked: Amount = 0
        self._bids: list[Amount | None] = [None] * mechanism.seats

    def _clock(self, state: Clock, actions: Actions) -> Picture:
        if not actions:
            yield _PRICE.frame("The clock", "Turn", "Price")
            yield _PRICE.series("Price", "ink", "steps")
        self._turn += 1
        if not state.settlement:
            yield _PRICE.point("Price", self._turn, self._turn, state.price)

    def public_picture(self, state: Clock, actions: Actions) -> Picture:
        yield from self._clock(state, actions)
        if not actions:
            yield _BIDDERS.frame("Seats still in", "Turn", "Seats")
            yield _BIDDERS.series("Seats", "blue", "steps")
        yield _BIDDERS.point("Seats", self._turn, self._turn, len(state.bidders))

    def picture(self, state: Clock, actions: Actions, values: Sequence[Any]) -> Picture:
        """A seat's bid is the last price to which it said yes."""
        willing = [seat for seat, answer in actions.items() if answer]
        for seat in willing:
            self._bids[seat] = self._asked
        if willing or state.settlement or not actions:
            yield from bids_and_payments(values, self._bids, state.settlement)
        yield from self._clock(state, actions)
        self._asked = state.price
