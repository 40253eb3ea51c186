"""The public side of a game: its story, issues and parties."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from arena import InputError, Model
from arena.core.errors import quoted
from arena_mechanisms.stakeholders.deals import LETTERS, Options, read_deal, spell

FEWEST_PARTIES, MOST_PARTIES = 3, 20
MOST_OPTIONS = 50
MAX_STORY = 40_000

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FILE_NAME = re.compile(r"\w([\w .&'-]*\w)?")

OptionCounts = Annotated[
    list[Annotated[int, Field(ge=2, le=MOST_OPTIONS)]], Field(min_length=1, max_length=len(LETTERS))
]


class Party(Model):
    """A party's id, name and role."""

    id: str = Field(max_length=60)
    name: str = Field(max_length=120)
    role: Literal["p1", "p2", "player"] = Field(
        default="player", description="p1 proposes the project and p2 funds it. Both hold a veto."
    )

    @model_validator(mode="after")
    def _can_be_written_down(self) -> Self:
        if not self.name.strip() or _CONTROL.search(self.name):
            raise InputError("a party needs a name, with no line break or control character")
        if not _FILE_NAME.fullmatch(self.id):
            raise InputError(f"the id {quoted(self.id)} must be fit to name a file, as city_2 is")
        return self


def check_parties(parties: Sequence[Party]) -> None:
    for role in ("p1", "p2"):
        if (count := sum(party.role == role for party in parties)) != 1:
            raise InputError(f"exactly one party has the role {role}, not {count}")
    ids = [party.id.casefold() for party in parties]
    for party in parties:
        if ids.count(party.id.casefold()) > 1:
            raise InputError(f"two parties have the id {quoted(party.id)}")


class Setting(Model):
    """What everyone knows of a game: its story, issues, parties and opening deal."""

    story: str = Field(
        default="", max_length=MAX_STORY, description="Also says what each option means."
    )
    options: OptionCounts = Field(description="How many options issues A, B, ... have.")
    parties: list[Party] = Field(min_length=FEWEST_PARTIES, max_length=MOST_PARTIES)
    opening: str = Field(max_length=400, description="The deal that p1 opens with, as A1,B2,...")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        check_parties(self.parties)
        read_deal(self.opening, self.options)
        return self


def plain_setting(seats: int, options: Options) -> Setting:
    """The setting of a generated game."""
    parties = [
        Party(id="proposer", name="Proposer", role="p1"),
        Party(id="funder", name="Funder", role="p2"),
        *(Party(id=f"party{seat}", name=f"Party {seat}") for seat in range(2, seats)),
    ]
    story = (
        f"{', '.join(party.name for party in parties)} meet to settle the terms of a project. The "
        "options of each issue lie along a scale. Each party likes one point on it best, and an "
        "option less the further it is from that point. A party may not care about an issue at all."
    )
    opening = spell((0,) * len(options))
    return Setting(story=story, options=list(options), parties=parties, opening=opening)
