"""The parameters, actions and state of `fair_division`."""

from collections import deque
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from arena import JsonObject, Model, Params, Talk
from arena.economics.bargaining.issues import Label
from arena_mechanisms.division.nash import MAX_ITEMS


class DivisionParams(Params):
    """The parameters of `fair_division`."""

    items: (
        Annotated[int, Field(ge=1, le=MAX_ITEMS)]
        | Annotated[list[Label], Field(min_length=1, max_length=MAX_ITEMS)]
    ) = Field(default=4, description="The items' names, or how many there are.")
    proposals: int = Field(
        default=9, ge=1, le=1000, description="After this many have failed, there is no deal."
    )


class Pass(Model):
    """A move that gives up a proposal, or refuses the standing offer."""

    type: Literal["pass"]
    message: str = ""


class DivisionOffer(Model):
    """A proposal that gives each item to a seat."""

    type: Literal["offer"]
    deal: dict[str, int]
    message: str = ""


class Accept(Model):
    """A yes to the standing offer, by its number."""

    type: Literal["accept"]
    offer: int
    message: str = ""


DivisionMove = Pass | DivisionOffer | Accept


@dataclass
class DivisionState:
    """A match of `fair_division` in progress."""

    talk: Talk
    history: deque[JsonObject]
    turn: int = 1
    proposal: int = 1
    offer: JsonObject | None = None
    in_favour: int = 0
    """The proposer and those who have accepted. The move that ends the match is not counted."""
    ended: str | None = None
