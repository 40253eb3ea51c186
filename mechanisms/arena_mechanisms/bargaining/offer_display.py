"""The picture of any game of offers."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from arena import Amount, Analysis, Display, Draws, JsonObject, Picture
from arena.core.display import Actions
from arena_mechanisms.bargaining.offer_protocol import OfferProtocol, OfferState
from arena_mechanisms.shared import offer_pictures


class OffersDisplay(Display[OfferProtocol[Any, Any], OfferState]):
    """Shows offers as they are made. What they are worth shows once the match is over."""

    @abstractmethod
    def worth(self, seat: int, values: Any, deal: JsonObject | None) -> Amount:
        """Return what a deal is worth to the seat before discounting, as the frontier is drawn."""

    def analyze(self, values: Sequence[Any]) -> Analysis:
        return self.mechanism.analyze(values, Draws(None, None))

    def round(self, state: OfferState) -> int:
        return self.mechanism.round_of(state.moves + 1)

    def public_moves(self, state: OfferState, actions: Actions) -> Mapping[int, JsonObject]:
        ((seat, (_, _, message)),) = actions.items()
        told = {key: part for key, part in state.history[-1].items() if key != "seat"}
        return {seat: {**told, "message": message}}

    def public_picture(self, state: OfferState, actions: Actions) -> Picture:
        if not actions:
            yield offer_pictures.offers_table(self.mechanism.agenda.names, self.mechanism.seats)
        elif "deal" in (last := state.history[-1]):
            yield from offer_pictures.latest_offer(last["seat"], last["deal"])
        elif state.ended == "agreement" and state.faced:
            yield from offer_pictures.latest_offer(state.faced["seat"], state.faced["deal"], True)

    def picture(self, state: OfferState, actions: Actions, values: Sequence[Any]) -> Picture:
        def worth(deal: JsonObject | None) -> list[Amount]:
            return [self.worth(seat, each, deal) for seat, each in enumerate(values)]

        if None in values:
            pass
        elif not actions:
            yield from offer_pictures.worth_plot(
                len(values), lambda: self.analyze(values), worth(None)
            )
        elif "deal" in (last := state.history[-1]):
            yield from offer_pictures.offer_worth(last["seat"], state.moves, worth(last["deal"]))
        elif state.ended == "agreement" and state.faced:
            yield from offer_pictures.deal_worth(worth(state.faced["deal"]))
        yield from self.public_picture(state, actions)
