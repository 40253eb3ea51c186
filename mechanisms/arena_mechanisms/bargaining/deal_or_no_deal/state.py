"""The parameters, actions and state of `deal_or_no_deal`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from arena import Model, Params, Talk
from arena_mechanisms.bargaining.deal_or_no_deal.beliefs import SplitClaim
from arena_mechanisms.bargaining.deal_or_no_deal.splits import MOST_OF_AN_ITEM, PerItem

Count = Annotated[int, Field(ge=1, le=MOST_OF_AN_ITEM)]
Takes = Sequence[PerItem | None]


class SplitParams(Params):
    """The parameters of `deal_or_no_deal`."""

    pool: Annotated[list[Count], Field(min_length=3, max_length=3)] | None = Field(
        default=None, description="How many books, hats and balls there are. Drawn if left out."
    )
    rounds: int = Field(default=20, ge=1, le=100, description="Each seat speaks once a round.")
    leftovers: bool = Field(default=False, description="Whether a deal may leave items untaken.")


class SplitSay(Model):
    """A message in the talk phase, which may claim a bundle or end the talk."""

    message: str = ""
    claim: dict[str, int] | None = None
    done: bool = False


class Take(Model):
    """A seat's sealed statement of what it takes. None asks for no deal."""

    take: dict[str, int] | None


@dataclass
class SplitState:
    """A match of `deal_or_no_deal` in progress."""

    pool: PerItem
    talk: Talk
    claims: list[SplitClaim] = field(default_factory=list)
    spoken: int = 0
    is_talking: bool = True
    takes: Takes | None = None

    @property
    def round(self) -> int:
        """The round under way, or else the last one in which anyone spoke."""
        return (self.spoken + 1 + self.is_talking) // 2
