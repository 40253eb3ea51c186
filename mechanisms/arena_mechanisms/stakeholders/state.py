"""The actions, the state and the speaking order of `stakeholders`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import Field

from arena import Draws, Model, Talk
from arena_mechanisms.stakeholders import measures
from arena_mechanisms.stakeholders.deals import Deal
from arena_mechanisms.stakeholders.remarks import Remark
from arena_mechanisms.stakeholders.sheets import Sheet

MAX_REASONING, MAX_PLAN = 20_000, 4000
WrittenDeal = str | dict[str, str]
Guesses = dict[int, Deal]


class PartyReply(Model):
    """A party's action as it was sent, with its private reasoning and plan."""

    reasoning: str = Field(default="", max_length=MAX_REASONING)
    message: str = ""
    deal: WrittenDeal | None = None
    plan: str = Field(default="", max_length=MAX_PLAN)


class Guessing(Model):
    """A party's guesses at each other party's favourite options."""

    guesses: dict[str, WrittenDeal] | None


class Speech(NamedTuple):
    """A checked action: what the others hear, the deal that it names, and the private plan."""

    remark: Remark
    deal: Deal | None
    plan: str


@dataclass
class StakeholdersState:
    """A match of `stakeholders` in progress."""

    sheets: Sequence[Sheet]
    speakers: Sequence[int]
    """Of every message, from the opening to the final deal."""
    last_rounds: Mapping[int, int]
    """The round in which each seat has its last turn of discussion."""
    talk: Talk
    is_guessing: bool
    guesses: list[Guesses] = field(default_factory=list)
    proposals: list[measures.NamedDeal] = field(default_factory=list)
    plans: dict[int, str] = field(default_factory=dict)

    @property
    def round(self) -> int:
        """The opening is round 0."""
        return len(self.proposals)

    @property
    def phase(self) -> str:
        if self.round == 0:
            return "guess" if self.is_guessing else "opening"
        return "discussion" if self.round < len(self.speakers) - 1 else "final"


def discussion_order(seats: int, proposer: int, rounds: int, draws: Draws) -> list[int]:
    """Draw who speaks in each round, in blocks in which everyone speaks once.

    No block starts with the last speaker or ends with the proposer.
    """
    order = [proposer]
    while len(order) <= rounds:
        stream = draws.public(f"order/{len(order) // seats}")
        block = stream.shuffled(range(seats))
        while block[0] == order[-1] or block[-1] == proposer:
            block = stream.shuffled(range(seats))
        order += block
    return order[1 : rounds + 1]
