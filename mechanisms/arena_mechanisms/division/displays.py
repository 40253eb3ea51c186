"""Who gets each item, and what it is worth to them."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena.core.data import Json, JsonObject
from arena.core.direct import AnyDirect
from arena.core.direct_display import DirectDisplay
from arena.core.display import Actions, Display
from arena.core.pictures.panels import Bars, Matrix, Picture
from arena_mechanisms.division.fair_division import DivisionState, FairDivision, Offer

_ITEMS, _WORTH = Matrix("items"), Bars("worth")


class PointsDisplay(DirectDisplay[AnyDirect]):
    entries_title = "Points put on each item"

    def heading(self, position: int) -> str:
        return f"Item {position}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[str, bool]]:
        return [(str(points), item in allocation) for item, points in enumerate(report)]


class DivisionDisplay(Display[FairDivision, DivisionState]):
    def round(self, state: DivisionState) -> int:
        return state.proposal

    def public_moves(self, state: DivisionState, actions: Actions) -> Mapping[int, JsonObject]:
        return {seat: move.model_dump() for seat, move in actions.items()}

    def public_picture(self, state: DivisionState, actions: Actions) -> Picture:
        return self.picture(state, actions, [None] * self.mechanism.seats)

    def picture(self, state: DivisionState, actions: Actions, values: Sequence[Any]) -> Picture:
        move = next(iter(actions.values()), None)
        if actions and not isinstance(move, Offer):
            return
        items, owners = self.mechanism.items, move.deal if move else {}
        title = "The latest offer" + (", and each seat's values" if any(values) else "")
        yield _ITEMS.frame(title, range(len(values)), items)
        for seat, points in enumerate(values):
            for column, item in enumerate(items):
                note, colour = ("gets it", seat) if owners.get(item) == seat else (None, None)
                yield _ITEMS.cell(seat, column, str(points[column]) if points else "", note, colour)
        if all(values):
            yield _WORTH.frame("What that offer is worth", ("Every item", "Its share"))
            for seat, points in enumerate(values):
                won = (
                    worth
                    for item, worth in zip(items, points, strict=True)
                    if owners.get(item) == seat
                )
                yield _WORTH.bars(seat, (sum(points), sum(won)))
