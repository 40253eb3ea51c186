"""The English auction, in the clock form that Milgrom and Weber (1982) analyse."""

from collections.abc import Sequence
from typing import ClassVar

from arena import Amount, Draws, JsonObject, Settlement, read_amount, show_amount
from arena_mechanisms.auctions.clock import ClockAuction
from arena_mechanisms.auctions.state import ClockState


class English(ClockAuction):
    """An open auction in which the price rises until only one seat stays in."""

    name = "english"
    family = "rising_clock"
    baseline = "truthful"
    silence = "the seat drops out"
    question = "stay"
    browser_guard: ClassVar = {"check": "clock", "action": "stay"}

    def start(self, values: Sequence[Amount | None], draws: Draws) -> ClockState:
        return ClockState(self.reserve, range(self.seats))

    def ending(self, state: ClockState, willing: Sequence[int]) -> Settlement | None:
        if len(willing) > 1:
            is_at_the_top = state.price + self.step > self.prices.top
            return self.sold(willing[0], state.price) if is_at_the_top else None
        if state.price == self.reserve:
            return self.sold(willing[0], state.price) if willing else self.sold()
        return self.sold((willing or state.bidders)[0], state.price - self.step)

    def advance(self, state: ClockState) -> None:
        state.price += self.step
        state.bidders = state.willing

    def sincere_action(self, seat: int, view: JsonObject, values: Amount) -> JsonObject:
        """Stay while the price is no more than your value."""
        return {"stay": read_amount(view["price"]) <= values}

    def dominating_action(
        self, state: ClockState, seat: int, values: Amount, action: bool
    ) -> tuple[JsonObject, str] | None:
        where = f"at {show_amount(state.price)} on a value of {show_amount(values)}"
        # A seat that stays, and leaves in the next turn, can only win at this price or less.
        if not action and state.price < values:
            return {"stay": True}, f"left {where}"
        # A seat that stays pays least if all the others leave now.
        if action and max(self.reserve, state.price - self.step) > values:
            return {"stay": False}, f"stayed {where}"
        return None

    def rules(self) -> str:
        reserve, step, top = map(self.prices.write, (self.reserve, self.step, self.prices.top))
        return (
            f"{self.preamble()} The price starts at {reserve} and rises by {step} a turn, to at "
            f'most {top}. Each turn, all who are still in send {{"stay": true}} or '
            '{"stay": false} at once, and nobody comes back. The last seat in wins, at the last '
            f"price for which another stayed too, or else at {reserve}. If the last ones leave "
            "together, or stay to the top, the lowest of those seats wins at the last price for "
            "which they stayed."
        )
