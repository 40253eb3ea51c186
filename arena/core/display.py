"""How a match is shown: to spectators while it runs, to anyone afterwards, and to a seat."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from arena.core.data import JsonObject
from arena.core.pictures.panels import Picture

M = TypeVar("M")
S = TypeVar("S")

Actions = Mapping[int, Any]
"""The turn just applied, as `apply` was given it. It is empty at the start of the match."""


class Display(Generic[M, S]):
    """Follows one match from its start, and changes nothing in it. This one shows nothing.

    A seat can open the spectators' page, so the two `public_` methods may give only what is in
    every seat's view. They are never asked about the last turn of a match.
    """

    def __init__(self, mechanism: M) -> None:
        self.mechanism = mechanism

    def round(self, state: S) -> int | None:
        """The round of the turn to come. It is shown with whatever is public of that turn."""
        return None

    def public_moves(self, state: S, actions: Actions) -> Mapping[int, JsonObject]:
        """By seat, the parts of its move that every seat has now seen."""
        return {}

    def public_picture(self, state: S, actions: Actions) -> Picture:
        """The frames and first marks if there are no actions, and then what each turn changes."""
        return ()

    def picture(self, state: S, actions: Actions, values: Sequence[Any]) -> Picture:
        """The same for a public match that is over. A seat that kept its values has None."""
        return self.public_picture(state, actions)

    def seat_picture(self, seat: int, view: JsonObject) -> Picture:
        """A whole picture for a seat. It gets only the seat's view, so it cannot leak."""
        return ()


AnyDisplay = Display[Any, Any]
