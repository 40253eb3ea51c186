"""The picture of `pact`."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena import Display, JsonObject, Picture, Plot
from arena_mechanisms.bargaining.pact.state import BUYER, SELLER, PactState, Quote

_PRICES = Plot("prices")


class PactDisplay(Display[Any, PactState]):
    """Shows quotes and prices by round. A round's quotes are public once both are in."""

    def round(self, state: PactState) -> int:
        return state.round

    def public_moves(
        self, state: PactState, actions: Mapping[int, Any]
    ) -> Mapping[int, JsonObject]:
        return {
            seat: move.model_dump(exclude_none=not isinstance(move, Quote))
            for seat, move in actions.items()
        }

    def public_picture(self, state: PactState, actions: Mapping[int, Any]) -> Picture:
        if not actions:
            yield _PRICES.frame("Quotes and trades", "Round", "Price")
            yield _PRICES.series("bid", BUYER)
            yield _PRICES.series("ask", SELLER)
            yield _PRICES.series("price", "ink", "dots")
        elif isinstance(actions.get(BUYER), Quote):
            last = state.history[-1]
            for name in ("bid", "ask", "price"):
                if last[name] is not None:
                    yield _PRICES.point(name, last["round"], last["round"], last[name])

    def picture(
        self, state: PactState, actions: Mapping[int, Any], values: Sequence[Any]
    ) -> Picture:
        yield from self.public_picture(state, actions)
        for seat, label in () if actions else enumerate(("Buyer's value", "Seller's cost")):
            if values[seat] is not None:
                yield _PRICES.level(label, values[seat], seat)
