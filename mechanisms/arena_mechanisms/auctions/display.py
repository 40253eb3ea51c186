"""The pictures of the auctions that need more than a bar for each seat's bid."""

from collections.abc import Sequence
from typing import Any

from arena import Amount, Display, Json, Picture, Plot, show_amount
from arena.core.direct import AnyDirect
from arena.core.direct_display import DirectDisplay, bids_and_payments
from arena.core.display import Actions
from arena.core.mechanism import AnyMechanism
from arena_mechanisms.auctions.state import ClockState

_PRICE, _BIDDERS = Plot("price"), Plot("bidders")


class BundlesDisplay(DirectDisplay[AnyDirect]):
    """Shows each seat's bids on bundles, and which one it won."""

    entries_title = "Bids on bundles"

    def heading(self, position: int) -> str:
        return f"Bid {position + 1}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[str, bool]]:
        def cell(items: list[int], value: Amount) -> tuple[str, bool]:
            bundle = self.mechanism.spell_allocation(seat, items, ())
            return f"{show_amount(value)} for {bundle}", items == allocation

        return [cell(sorted(bid["items"]), bid["value"]) for bid in report]


class UnitsDisplay(DirectDisplay[AnyDirect]):
    """Shows each seat's bid for each unit, and which ones it won."""

    entries_title = "Bids for each unit"

    def heading(self, position: int) -> str:
        return f"Unit {position + 1}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[str, bool]]:
        return [(show_amount(bid), unit < allocation) for unit, bid in enumerate(report)]


class ClockDisplay(Display[Any, ClockState]):
    """Shows the clock's price and how many seats are still in.

    Who they are shows only at the end.
    """

    def __init__(self, mechanism: AnyMechanism) -> None:
        super().__init__(mechanism)
        self._turn = 0
        self._asked: Amount = 0
        self._bids: list[Amount | None] = [None] * mechanism.seats

    def _clock(self, state: ClockState, actions: Actions) -> Picture:
        if not actions:
            yield _PRICE.frame("The clock", "Turn", "Price")
            yield _PRICE.series("Price", "ink", "steps")
        self._turn += 1
        if not state.settlement:
            yield _PRICE.point("Price", self._turn, self._turn, state.price)

    def public_picture(self, state: ClockState, actions: Actions) -> Picture:
        yield from self._clock(state, actions)
        if not actions:
            yield _BIDDERS.frame("Seats still in", "Turn", "Seats")
            yield _BIDDERS.series("Seats", "blue", "steps")
        yield _BIDDERS.point("Seats", self._turn, self._turn, len(state.bidders))

    def picture(self, state: ClockState, actions: Actions, values: Sequence[Any]) -> Picture:
        """Draw the clock, and as each seat's bid the last price to which it said yes."""
        willing = [seat for seat, answer in actions.items() if answer]
        for seat in willing:
            self._bids[seat] = self._asked
        if willing or state.settlement or not actions:
            yield from bids_and_payments(values, self._bids, state.settlement)
        yield from self._clock(state, actions)
        self._asked = state.price
