"""The pictures of the games that divide items."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from arena import Bars, Display, Json, JsonObject, Matrix, Picture
from arena.core.direct import AnyDirect
from arena.core.direct_display import DirectDisplay
from arena.core.display import Actions
from arena_mechanisms.division.state import DivisionOffer, DivisionState

if TYPE_CHECKING:
    from arena_mechanisms.division.fair_division import FairDivision  # noqa: F401


_ITEMS, _WORTH = Matrix("items"), Bars("worth")


class PointsDisplay(DirectDisplay[AnyDirect]):
    """Shows the points that each seat put on each item, and who got it."""

    entries_title = "Points put on each item"

    def heading(self, position: int) -> str:
        return f"Item {position}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[str, bool]]:
        return [(str(points), item in allocation) for item, points in enumerate(report)]


class DivisionDisplay(Display["FairDivision", DivisionState]):
    """Shows the latest offer, and at the end what each item is worth to each seat."""

    def round(self, state: DivisionState) -> int:
        return state.proposal

    def public_moves(self, state: DivisionState, actions: Actions) -> Mapping[int, JsonObject]:
        return {seat: move.model_dump() for seat, move in actions.items()}

    def public_picture(self, state: DivisionState, actions: Actions) -> Picture:
        return self.picture(state, actions, [None] * self.mechanism.seats)

    def picture(self, state: DivisionState, actions: Actions, values: Sequence[Any]) -> Picture:
        move = next(iter(actions.values()), None)
        if actions and not isinstance(move, DivisionOffer):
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
                won = (points[at] for at, item in enumerate(items) if owners.get(item) == seat)
                yield _WORTH.bars(seat, (sum(points), sum(won)))
