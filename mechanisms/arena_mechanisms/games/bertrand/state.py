"""The actions and state of `bertrand`."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field

from arena import Model, PricePledge, Promises, Talk
from arena.core.talk import MAX_CHARACTERS, Say
from arena_mechanisms.games.bertrand.collusion import Streaks
from arena_mechanisms.games.bertrand.firms import Firm


class SayAndPledge(Say):
    """A message that may carry a pledge on the firm's next prices."""

    pledge: PricePledge | None = None


class StrategyNote(Model):
    """A firm's private note of its strategy."""

    note: str = Field(max_length=MAX_CHARACTERS)


class Charge(Model):
    """The price that a firm sets for this round, in cents."""

    price: int


BertrandMove = Say | StrategyNote | Charge


class BertrandStep(NamedTuple):
    """One turn of a round: its phase, and who acts in it."""

    phase: Literal["chat", "plan", "price"]
    actors: Sequence[int]


@dataclass
class BertrandState:
    """A match of `bertrand` in progress."""

    firms: list[Firm]
    prices: list[int]
    """The latest that each firm has posted."""
    streaks: Streaks
    talk: Talk
    agenda: deque[BertrandStep]
    """What is left of this round."""
    round: int = 1
    promises: Promises = field(default_factory=Promises)
