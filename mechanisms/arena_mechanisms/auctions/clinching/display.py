"""The picture of `clinching`."""

from collections.abc import Sequence
from typing import Any

from arena import Amount, Bars, Display, Mechanism, Picture, Plot
from arena.core.direct_display import MOST_SEATS, of_the_first
from arena.core.display import Actions
from arena_mechanisms.auctions.clinching.state import ClinchingParams, ClinchingState

_DEMAND, _SHARES = Plot("demand"), Bars("shares")


class ClinchingDisplay(Display[Mechanism[ClinchingParams, Any, Any, Any], ClinchingState]):
    """Shows total demand as the price rises, and at the end what each seat won and paid."""

    _turn = 0
    _asked: Amount = 0

    def public_picture(self, state: ClinchingState, actions: Actions) -> Picture:
        if not actions:
            yield _DEMAND.frame("Demand as the price rises", "Price", "Units")
            yield _DEMAND.series("Total demand", "ink", "steps")
            yield _DEMAND.level("For sale", self.mechanism.params.units)
            return
        yield _DEMAND.point("Total demand", self._turn, self._asked, sum(state.demands))
        self._turn, self._asked = self._turn + 1, state.price

    def picture(self, state: ClinchingState, actions: Actions, values: Sequence[Any]) -> Picture:
        yield from self.public_picture(state, actions)
        if state.is_over:
            title = of_the_first("What each seat won and paid", len(values))
            yield _SHARES.frame(title, ("Worth", "Payment"))
            for seat, own in enumerate(values[:MOST_SEATS]):
                won = state.clinched[seat]
                worth = None if own is None else sum(own[:won])
                note = "1 unit" if won == 1 else f"{won} units"
                yield _SHARES.bars(seat, (worth, state.paid[seat]), note)
