"""The picture of `common_value`."""

from collections.abc import Sequence
from typing import Any

from arena import Display, Picture, Plot
from arena.core.display import Actions
from arena_mechanisms.auctions.common_value.state import CommonValueState

_BIDS = Plot("bids")


class CommonValueDisplay(Display[Any, CommonValueState]):
    """Shows each bid against its seat's signal, and the price beside the item's worth."""

    def picture(self, state: CommonValueState, actions: Actions, values: Sequence[Any]) -> Picture:
        yield _BIDS.frame("Bids, and what the item was worth", "Signal", "Bid")
        yield _BIDS.level("Worth", state.worth, "green")
        if state.bids is None or state.settlement is None:
            return
        losing = []
        for seat, (signal, bid) in enumerate(zip(state.signals, state.bids, strict=True)):
            won, paid, _ = state.settlement.share(seat)
            if won and bid is not None:
                yield _BIDS.series(seat, seat, "dots", [(signal, bid)])
                yield _BIDS.level("Price", paid or 0, "ink")
            elif bid is not None:
                losing.append((signal, bid))
        yield _BIDS.series("Losing bids", "grey", "dots", losing)
