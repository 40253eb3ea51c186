"""The picture of `deal_or_no_deal`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from arena import Display, JsonObject, Mechanism, Picture
from arena.core.display import Actions
from arena_mechanisms.bargaining.deal_or_no_deal.splits import (
    analyze_splits,
    named,
    rest,
    unnamed,
    worth,
)
from arena_mechanisms.bargaining.deal_or_no_deal.state import SplitSay, SplitState
from arena_mechanisms.shared import offer_pictures


class SplitDisplay(Display[Mechanism[Any, Any, SplitState, Any], SplitState]):
    """Shows claims as they are made. The takes, and what each is worth, show at the end."""

    def round(self, state: SplitState) -> int:
        return state.round

    def public_moves(self, state: SplitState, actions: Actions) -> Mapping[int, JsonObject]:
        return {
            seat: said.model_dump(exclude={"done"}, exclude_none=True)
            for seat, said in actions.items()
            if isinstance(said, SplitSay)
        }

    def public_picture(self, state: SplitState, actions: Actions) -> Picture:
        if not actions:
            items = [f"{item}, of {count}" for item, count in named(state.pool).items()]
            yield offer_pictures.offers_table(items, 2, "What each seat claims")
        for seat, said in actions.items():
            if isinstance(said, SplitSay) and said.claim:
                yield from offer_pictures.latest_offer(seat, named(unnamed(said.claim)))

    def picture(self, state: SplitState, actions: Actions, values: Sequence[Any]) -> Picture:
        if not actions:
            analyze = partial(analyze_splits, state.pool, values)
            yield from offer_pictures.worth_plot(2, analyze, (0, 0))
        yield from self.public_picture(state, actions)
        for seat, said in actions.items():
            if isinstance(said, SplitSay) and said.claim:
                own = unnamed(said.claim)
                shares = [own if each == seat else rest(state.pool, own) for each in range(2)]
                yield from offer_pictures.offer_worth(
                    seat, state.spoken, [*map(worth, values, shares)]
                )
        if state.takes:
            yield from self._takes(state, values)

    def _takes(self, state: SplitState, values: Sequence[Any]) -> Picture:
        takes = state.takes or ()
        is_agreed = self.mechanism.settle(state).summary["ended"] == "agreement"
        for seat, take in enumerate(takes):
            if take is not None:
                yield from offer_pictures.latest_offer(seat, named(take), is_agreed)
        if is_agreed:
            yield from offer_pictures.deal_worth([*map(worth, values, filter(None, takes))])
