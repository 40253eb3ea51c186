"""The parameters and the state of `extensive_game`."""

from dataclasses import dataclass

from pydantic import Field

from arena.core.mechanism import Params
from arena_mechanisms.games.extensive.gambit import MAX_CHARACTERS


class ExtensiveParams(Params):
    """The parameters of `extensive_game`."""

    game: str | None = Field(
        default=None,
        max_length=MAX_CHARACTERS,
        description="The text of a Gambit .efg or .nfg file. Kuhn poker if left out.",
    )


Step = tuple[int, int]
"""A node, and the index of the action that was taken there."""


@dataclass(slots=True)
class ExtensiveState:
    """Where play has got to in the tree, and the way there."""

    node: int = 0
    path: tuple[Step, ...] = ()

    def __deepcopy__(self, _: object) -> "ExtensiveState":
        return ExtensiveState(self.node, self.path)  # searches copy it at every node
