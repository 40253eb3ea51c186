"""How a match of `extensive_game` is shown."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from arena.core.display import Actions, Display
from arena.core.pictures import Matrix, Picture
from arena_mechanisms.games.extensive.form import Choice, Ending
from arena_mechanisms.games.extensive.state import ExtensiveState

if TYPE_CHECKING:
    from arena_mechanisms.games.extensive.game import ExtensiveGame  # noqa: F401

_PLAY = Matrix("play")
_MOST_STEPS_SHOWN = 100


class ExtensiveDisplay(Display["ExtensiveGame", ExtensiveState]):
    """Lists the moves of a finished public match. Any of them may be secret while it runs."""

    def picture(self, state: ExtensiveState, actions: Actions, values: Sequence[Any]) -> Picture:
        path, nodes = state.path[:_MOST_STEPS_SHOWN], self.mechanism.form.nodes
        rows = [f"Move {number}" for number in range(1, len(path) + 1)]
        yield _PLAY.frame("The play", rows, ["By", "Action"])
        for row, (index, action) in enumerate(path):
            node = nodes[index]
            assert not isinstance(node, Ending)
            if isinstance(node, Choice):
                yield _PLAY.cell(row, 0, node.seat, note=node.name or None)
            else:
                yield _PLAY.cell(row, 0, "Chance")
            yield _PLAY.cell(row, 1, node.actions[action])
