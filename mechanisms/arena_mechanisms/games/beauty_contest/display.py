"""The picture of `beauty_contest`."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena import Display, JsonObject, Picture, Plot
from arena.core.display import Actions
from arena.core.talk import Say
from arena_mechanisms.games.beauty_contest.state import ContestState, Pick

_PICKS = Plot("picks")


class BeautyDisplay(Display[Any, ContestState]):
    """Shows the chat as it happens. The picks show only once the match is over."""

    def round(self, state: ContestState) -> int | None:
        return len(state.picks) or None

    def public_moves(self, state: ContestState, actions: Actions) -> Mapping[int, JsonObject]:
        return {seat: said.model_dump() for seat, said in actions.items() if isinstance(said, Say)}

    def picture(self, state: ContestState, actions: Actions, values: Sequence[Any]) -> Picture:
        if not actions:
            yield _PICKS.frame("Picks, and two thirds of their mean", "Rounds of chat", "Pick")
            yield _PICKS.series("Pick", "blue", "dots")
            yield _PICKS.series("Target", "orange")
        picks = {seat: move.pick for seat, move in actions.items() if isinstance(move, Pick)}
        made = {seat: pick for seat, pick in picks.items() if pick is not None}
        chats = len(state.picks) - 1
        for seat, pick in made.items():
            yield _PICKS.point("Pick", chats * len(values) + seat, chats, pick)
        if made:
            yield _PICKS.point("Target", chats, chats, 2 * sum(made.values()) / (3 * len(made)))
