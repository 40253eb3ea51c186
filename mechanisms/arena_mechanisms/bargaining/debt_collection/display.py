"""The plans put forward. The debtor's mood is its own until the match is over."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena.core.data import JsonObject
from arena.core.display import Actions, Display
from arena.core.pictures.panels import Picture, Plot
from arena_mechanisms.bargaining.debt_collection.game import DebtCollection, DebtState
from arena_mechanisms.bargaining.debt_collection.moves import COLLECTOR, DEBTOR
from arena_mechanisms.shared import offer_pictures

_TERMS = ("Discount, %", "Upfront, %", "Months")

_MOOD = Plot("mood")


class DebtDisplay(Display[DebtCollection, DebtState]):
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
