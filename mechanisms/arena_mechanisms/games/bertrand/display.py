"""The picture of `bertrand`."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from arena import Display, JsonObject, Mechanism, Picture, Plot
from arena.core.display import Actions
from arena_mechanisms.games.bertrand.market import FIRMS
from arena_mechanisms.games.bertrand.params import BertrandParams
from arena_mechanisms.games.bertrand.state import BertrandState, Charge

_PRICES = Plot("prices")
_TONES = {"Cartel": "red", "Nash": "green"}


class BertrandDisplay(Display[Mechanism[BertrandParams, Any, Any, Any], BertrandState]):
    """Shows prices by round.

    The Nash and cartel prices rest on secrets, so they show at the end.
    """

    _rounds_drawn = 0
    _unheard: Mapping[int, JsonObject] = MappingProxyType({})

    def round(self, state: BertrandState) -> int:
        return state.round

    def public_moves(self, state: BertrandState, actions: Actions) -> Mapping[int, JsonObject]:
        # Round 1 ends on a message, which the rival is never shown.
        is_heard = bool(state.talk.heard_by(0))
        moves = {
            seat: action.model_dump(exclude_none=True)
            for seat, action in actions.items()
            if isinstance(action, Charge) or (is_heard and hasattr(action, "message"))
        }
        # Firms plan without the chat, so its last message reaches the rival only after that.
        if state.agenda[0].phase == "plan" and is_heard:
            self._unheard = moves
            return {}
        unheard, self._unheard = self._unheard, {}
        return {**unheard, **moves}

    def public_picture(self, state: BertrandState, actions: Actions) -> Picture:
        if not actions:
            yield _PRICES.frame("Prices", "Round", "Cents")
            yield from (_PRICES.series(firm, firm) for firm in FIRMS)
        if (last := state.round - 1) > self._rounds_drawn:
            self._rounds_drawn = last
            yield from (_PRICES.point(firm, last, last, state.prices[firm]) for firm in FIRMS)

    def picture(self, state: BertrandState, actions: Actions, values: Sequence[Any]) -> Picture:
        yield from self.public_picture(state, actions)
        if not actions and (theory := self.mechanism.params.market().benchmarks(values)):
            for name, prices in (("Cartel", theory.cartel_prices), ("Nash", theory.nash_prices)):
                if prices[0] == prices[1]:
                    yield _PRICES.level(f"{name} price", prices[0], _TONES[name])
                else:
                    yield from (_PRICES.level(f"{name}, seat {f}", prices[f], f) for f in FIRMS)
