"""Remarks and deals are public. Reasoning, plans, guesses and scores are not."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena.core.data import JsonObject
from arena.core.display import Actions, Display
from arena.core.pictures.panels import Bars, Picture
from arena_mechanisms.shared import offer_pictures
from arena_mechanisms.stakeholders.deals import by_issue, spell
from arena_mechanisms.stakeholders.game import Speech, Stakeholders, StakeholdersState

_SCORES = Bars("scores")


class StakeholdersDisplay(Display[Stakeholders, StakeholdersState]):
    def public_moves(self, state: StakeholdersState, actions: Actions) -> Mapping[int, JsonObject]:
        return {
            seat: {"message": said.remark.text, "deal": spell(said.deal) if said.deal else ""}
            for seat, said in actions.items()
            if isinstance(said, Speech)
        }

    def public_picture(self, state: StakeholdersState, actions: Actions) -> Picture:
        if not actions:
            issues = list(by_issue(self.mechanism.cast.opening))
            yield offer_pictures.offers_table(issues, self.mechanism.seats, "Latest deals backed")
        for seat, said in actions.items():
            if isinstance(said, Speech) and said.deal:
                yield from offer_pictures.latest_offer(seat, by_issue(said.deal))

    def picture(self, state: StakeholdersState, actions: Actions, values: Sequence[Any]) -> Picture:
        deal = state.proposals[-1].deal if state.proposals else self.mechanism.cast.opening
        if deal:
            yield _SCORES.frame(f"What {spell(deal)} is worth", ("The least it needs", "Its score"))
            accepts = self.mechanism.voting.on(deal, state.sheets).accepts
            for seat, sheet in enumerate(state.sheets):
                note = "accepts" if accepts[seat] else "refuses"
                yield _SCORES.bars(seat, (sheet.threshold, sheet.score(deal)), note)
        yield from self.public_picture(state, actions)
