"""The picture of `evacuation`."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

from arena import Display, Grid, JsonObject, Mechanism, Picture, Plot
from arena.core.display import Actions
from arena.core.pictures import Part
from arena_mechanisms.games.evacuation.params import EvacuationParams
from arena_mechanisms.games.evacuation.room import EXIT_AT, EXITS, SIDE, floor
from arena_mechanisms.games.evacuation.state import EvacuationState

_ROOM, _ESCAPED = Grid("room"), Plot("escaped")
_COLOURS = dict(zip(EXITS, ("blue", "orange", "teal"), strict=True))


class EvacuationDisplay(Display[Mechanism[EvacuationParams, Any, Any, Any], EvacuationState]):
    """Shows the room. No seat sees the whole crowd, so the people show only at the end.

    In a seat's picture, each cell that it may step to has the move's name as its id.
    """

    def round(self, state: EvacuationState) -> int:
        return state.round

    def _room(self, title: str) -> Picture:
        yield _ROOM.frame(title, SIDE, SIDE)
        yield from (_ROOM.key(f"{name.title()} exit", colour) for name, colour in _COLOURS.items())
        walkable = floor(self.mechanism.params.has_obstacles)
        for cell in product(range(SIDE), range(SIDE)):
            if cell in EXIT_AT or cell not in walkable:
                colour = _COLOURS.get(EXIT_AT.get(cell, ""), "grey")
                yield _ROOM.tile(f"{cell[0]},{cell[1]}", cell, colour)

    def public_picture(self, state: EvacuationState, actions: Actions) -> Picture:
        return () if actions else self._room("The room. Its people show once the match is over")

    def seat_picture(self, seat: int, view: JsonObject) -> Picture:
        if "position" not in view:
            yield from self._room("The room")
            return
        yield from self._room("Where you stand, and where you may step")
        for move, cell in view["moves"].items():
            yield _ROOM.tile(move, cell, "yellow", move.replace("_", " "))
        yield _ROOM.token("you", view["position"], _colour(view["target"]), marked=True)

    def picture(self, state: EvacuationState, actions: Actions, values: Sequence[Any]) -> Picture:
        if actions:
            yield from (_person(state, seat) for seat in actions)
        else:
            self._inside, self._round, self._out = state.crowd.inside, state.round, Counter[str]()
            self._starts = {seat: state.crowd.people[seat].position for seat in self._inside}
            yield from self._room("The room, with each person in the colour of their exit")
            yield from (_person(state, seat) for seat in self._inside)
            yield _ESCAPED.frame("People out, by exit", "Round", "People")
            for name, colour in _COLOURS.items():
                yield _ESCAPED.series(name.title(), colour, points=[(0, 0)])
        if state.round > self._round or not state.agenda:
            yield from self._let_out(state)
        if not state.agenda:
            yield from self._who_took_which_exit(state)

    def _who_took_which_exit(self, state: EvacuationState) -> Picture:
        yield _ROOM.frame("Where each person began, in the colour of the exit taken", SIDE, SIDE)
        if state.crowd.inside:
            yield _ROOM.key("Never got out", "ink")
        for seat, start in self._starts.items():
            colour = _COLOURS.get(state.crowd.people[seat].exit or "", "ink")
            yield _ROOM.token(str(seat), start, colour)

    def _let_out(self, state: EvacuationState) -> Picture:
        for seat in self._inside:
            if way_out := state.crowd.people[seat].exit:
                self._out[way_out] += 1
                yield _ROOM.erase(str(seat))
        for name in EXITS:
            yield _ESCAPED.point(name.title(), self._round, self._round, self._out[name])
        self._inside, self._round = state.crowd.inside, state.round


def _colour(target: Sequence[int] | None) -> str:
    return _COLOURS[EXIT_AT[target[0], target[1]]] if target else "ink"


def _person(state: EvacuationState, seat: int) -> Part:
    person = state.crowd.people[seat]
    return _ROOM.token(str(seat), person.position, _colour(person.target))
