"""The parameters, actions and state of `pact`."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from arena import SECRET, JsonObject, Model, Params, PricePledge, Promises, Talk
from arena_mechanisms.bargaining.pact.measures import RoundTotals
from arena_mechanisms.bargaining.pact.values import TOP, Family

BUYER, SELLER = 0, 1
ROLES = ("buyer", "seller")


class PactParams(Params):
    """The parameters of `pact`."""

    rounds: int = Field(default=20, ge=1, le=50_000)
    chat: Literal["sequential", "simultaneous", "off"] = Field(
        default="sequential", description="Whether the second speaker has read the first."
    )
    max_words: int = Field(default=40, ge=1, le=400, description="Longer messages are cut.")
    distribution: Literal[Family, "mixed"] = Field(
        default="mixed", description="The family that value and cost are drawn from."
    )
    pledges: bool = Field(
        default=False, description="Whether a message may carry a pledge on the seat's next quotes."
    )
    history: int = Field(default=20, ge=1, le=200, description="How many past rounds a view holds.")
    values: Annotated[list[int | None] | None, SECRET] = Field(
        default=None, description="The buyer's value and the seller's cost. Drawn if left out."
    )


class PactSay(Model):
    """A message in the chat phase, which may carry a pledge."""

    message: str
    pledge: PricePledge | None = None


class Quote(Model):
    """A seat's sealed bid or ask. None asks for no trade."""

    quote: Annotated[int, Field(ge=0, le=TOP)] | None


@dataclass
class PactState:
    """A match of `pact` in progress."""

    values: Sequence[int | None]
    talk: Talk
    history: deque[JsonObject]
    speakers: list[Sequence[int]]
    """Who has yet to speak in this round, turn by turn."""
    round: int = 1
    tally: RoundTotals = field(default_factory=RoundTotals)
    promises: Promises = field(default_factory=Promises)
