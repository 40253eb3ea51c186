"""The picture of a double auction."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from arena import Picture, Plot, Sealed
from arena.core.direct_display import DirectDisplay
from arena.core.display import Actions

if TYPE_CHECKING:
    from arena_mechanisms.markets.double_auction import DoubleAuction  # noqa: F401


_MOST_STEPS = 500

_CURVES = Plot("curves")


class MarketDisplay(DirectDisplay["DoubleAuction[Any]"]):
    """Shows the bids and asks as curves of demand and supply."""

    def picture(self, state: Sealed[Any], actions: Actions, values: Sequence[Any]) -> Picture:
        yield _CURVES.frame("Demand and supply", "Units", "Price")
        if state.reports and state.settlement:
            buyers, payments = self.mechanism.buyers, state.settlement.payments or ()
            sides = (
                ("Bids", "blue", state.reports[:buyers]),
                ("Asks", "orange", state.reports[buyers:]),
            )
            for label, colour, quotes in sides:
                ranked = sorted((q for q in quotes if q is not None), reverse=label == "Bids")
                steps = list(enumerate(ranked))[:: len(ranked) // _MOST_STEPS + 1]
                end = [(len(ranked), last) for last in ranked[-1:]]
                yield _CURVES.series(label, colour, "steps", steps + end)
            if any(state.settlement.allocation or ()):
                paid, got = max(payments), -min(payments)
                yield _CURVES.level("Price" if paid == got else "Buyers pay", paid, "ink")
                if paid != got:
                    yield _CURVES.level("Sellers get", got, "teal")
        yield from super().picture(state, actions, values)
