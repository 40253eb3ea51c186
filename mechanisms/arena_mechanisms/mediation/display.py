"""The picture of `mediation`."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena import Display, Draws, JsonObject, Matrix, Mechanism, Picture
from arena.core.display import Actions
from arena_mechanisms.mediation.state import MediationState
from arena_mechanisms.shared import offer_pictures

_ISSUES = Matrix("issues")


class MediationDisplay(Display[Mechanism[Any, Any, MediationState, Any], MediationState]):
    """Shows the issues, the draft and its signing. Needs and comparisons are not shown."""

    _drawn: object = None

    def public_moves(self, state: MediationState, actions: Actions) -> Mapping[int, JsonObject]:
        return {
            seat: {"type": move.kind}
            for seat, move in actions.items()
            if move.kind in ("draw_up", "offer", "accept")
        }

    def public_picture(self, state: MediationState, actions: Actions) -> Picture:
        if state.agenda is None or self._drawn == (state.agenda, state.draft):
            return
        self._drawn, issues = (state.agenda, state.draft), state.agenda.issues
        options = [f"Option {number + 1}" for number in range(max(each.size for each in issues))]
        yield _ISSUES.frame("The issues, and the draft", state.agenda.names, options)
        for row, issue in enumerate(issues):
            for option in range(issue.size):
                is_drafted = state.draft is not None and state.draft[row] == option
                note, colour = ("in the draft", "teal") if is_drafted else (None, None)
                yield _ISSUES.cell(row, option, str(issue.written(option)), note, colour)

    def picture(self, state: MediationState, actions: Actions, values: Sequence[Any]) -> Picture:
        if len(values) == 2 and None not in values:
            if not actions:
                yield from offer_pictures.frontier(
                    "What the draft is worth to each party",
                    lambda: self.mechanism.analyze(values, Draws(None, None)),
                    [party.reservation for party in values],
                )
            elif state.draft is not None:
                worth = [party.score(state.draft) for party in values]
                yield from offer_pictures.deal_worth(worth, "The draft")
        yield from self.public_picture(state, actions)
