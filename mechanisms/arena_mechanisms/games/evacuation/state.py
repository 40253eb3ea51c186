"""The state of `evacuation`."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from arena import Talk
from arena_mechanisms.games.evacuation.evacuees import Crowd
from arena_mechanisms.games.evacuation.room import Cell

Phase = Literal["talk", "feel", "appraise", "choose", "move"]


class EvacuationStep(NamedTuple):
    """One turn of a round: its phase, and who acts in it."""

    phase: Phase
    actors: Sequence[int]


@dataclass
class EvacuationState:
    """A match of `evacuation` in progress."""

    crowd: Crowd
    talk: Talk
    round: int = 0
    agenda: deque[EvacuationStep] = field(default_factory=deque)
    """What is left of the round's deciding, or of its moving."""
    deciding: dict[Cell, int] = field(default_factory=dict)
    """The seats that reconsider in this round, by where they stand."""

    @property
    def phase(self) -> Phase:
        return self.agenda[0].phase if self.agenda else "move"
