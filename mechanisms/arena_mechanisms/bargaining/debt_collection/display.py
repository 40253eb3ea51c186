"""The picture of `debt_collection`."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena import Display, JsonObject, Picture, Plot
from arena.core.display import Actions
from arena_mechanisms.bargaining.debt_collection.state import COLLECTOR, DEBTOR, DebtState
from arena_mechanisms.shared import offer_pictures

_TERMS = ("Discount, %", "Upfront, %", "Months")

_MOOD = Plot("mood")


class DebtDisplay(Display[Any, DebtState]):
    """Shows the plans put forward. The debtor's mood shows only once the match is over."""

    def round(self, state: DebtState) -> int:
        return state.moves // 2 + 1

    def public_moves(self, state: DebtState, actions: Actions) -> Mapping[int, JsonObject]:
        ((seat, move),) = actions.items()
        told = {key: part for key, part in state.history[-1].items() if key != "seat"}
        return {seat: {**told, "message": move.message}}

    def public_picture(self, state: DebtState, actions: Actions) -> Picture:
        if not actions:
            yield offer_pictures.offers_table(_TERMS, 2, f"Latest plans to repay {state.balance:,}")
        for seat, move in actions.items():
            if move.plan:
                is_agreed = move.kind == "accept"
                author = 1 - seat if is_agreed else seat
                yield from offer_pictures.latest_offer(author, move.plan.model_dump(), is_agreed)

    def picture(self, state: DebtState, actions: Actions, values: Sequence[Any]) -> Picture:
        yield from self.public_picture(state, actions)
        if not actions:
            yield _MOOD.frame("The debtor's mood, from 0 to 1", "Round", "Mood")
            yield _MOOD.series(DEBTOR, DEBTOR)
        if not actions or COLLECTOR in actions:
            yield _MOOD.point(DEBTOR, state.moves, (state.moves + 1) // 2, state.mood)
