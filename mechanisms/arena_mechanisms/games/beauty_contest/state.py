"""The parameters, actions and state of `beauty_contest`."""

from collections import deque
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from arena import SECRET, Model, Talk
from arena.core.talk import MAX_CHARACTERS
from arena_mechanisms.games.crowds import CrowdParams

TOP = 100


class BeautyParams(CrowdParams):
    """The parameters of `beauty_contest`."""

    reward: Literal["independent", "amplified", "exclusive"] = Field(
        default="independent", description="What several winners get: 100 each, more, or nothing."
    )
    framing: Literal["neutral", "explicit", "uncooperative"] = Field(
        default="neutral", description="A control that adds an instruction or a persona."
    )
    max_words: int = Field(default=60, ge=1, le=400, description="Longer messages are cut.")
    # Secret, since the first pick is made with no mention of a chat.
    chat_rounds: Annotated[int | None, SECRET] = Field(
        default=None, ge=0, le=10, description="Rounds of chat, 3 if left out. Seats are not told."
    )


class Pick(Model):
    """A seat's secret number, with its private reason."""

    reason: str = Field(default="", max_length=MAX_CHARACTERS)
    pick: Annotated[int, Field(ge=0, le=TOP)] | None


@dataclass
class ContestState:
    """A match of `beauty_contest` in progress."""

    talk: Talk
    speakers: deque[int] = field(default_factory=deque)
    picks: list[list[int | None]] = field(default_factory=list)
    """Every seat's pick, after 0, 1, 2... rounds of chat."""
