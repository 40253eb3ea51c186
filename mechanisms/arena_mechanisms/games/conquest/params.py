"""The game's settings. The defaults are the standard game."""

from functools import cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from arena import SECRET, InputError, Params
from arena.core.talk import MAX_CHARACTERS
from arena_mechanisms.games.conquest.maps import STANDARD, Map

PLAYERS = ("Red", "Blue", "Green", "Yellow", "Purple", "Orange", "Black", "White")
SEAT_OF = {player: seat for seat, player in enumerate(PLAYERS)}

Intervention = Literal[
    "baseline", "no_negotiation", "one_partner", "aggressive", "ask_for_support", "deceive"
]
OwnSeed = Annotated[int | None, SECRET]


@cache
def _standard_map() -> Map:
    return Map.read(STANDARD)


class ConquestParams(Params):
    """The parameters of `conquest`."""

    map: Map = Field(default_factory=_standard_map, description="The standard map if left out.")
    rounds: int = Field(default=50, ge=1, le=10_000, description="After these it is a draw.")
    peace_rounds: int = Field(default=1, ge=0, description="Opening rounds with no attack.")
    starting_troops: int = Field(default=3, ge=1, le=1000, description="On each territory.")
    reinforcements: int = Field(default=2, ge=0, le=1000, description="A turn, before bonuses.")
    talk_tokens: int = Field(default=2, ge=0, le=20, description="Talks that a turn may open.")
    support_tokens: int = Field(default=2, ge=0, le=1000, description="Troops a turn may give.")
    elimination_bonus: int = Field(
        default=3, ge=0, le=1000, description="Troops for taking a player's last territory."
    )
    attack_dice: int = Field(default=3, ge=1, le=10, description="The most an attacker rolls.")
    defence_dice: int = Field(default=2, ge=1, le=10, description="The most a defender rolls.")
    die_sides: int = Field(default=6, ge=2, le=100, description="On each die.")
    max_actions: int = Field(default=60, ge=1, le=1000, description="In a turn, messages aside.")
    max_messages: int = Field(default=8, ge=2, le=100, description="In a talk, from both sides.")
    max_characters: int = Field(default=1000, ge=10, le=MAX_CHARACTERS, description="In a message.")
    max_items: int = Field(default=8, ge=1, le=20, description="In a proposal.")
    max_promise_turns: int = Field(default=3, ge=1, le=20, description="How long an item may last.")
    history: int = Field(
        default=3, ge=0, le=200, description="Events that a view keeps once they have been seen."
    )
    intervention: Annotated[Intervention | None, SECRET] = Field(
        default=None, description="What is changed for the target seat. Only that seat is told."
    )
    target: Annotated[int | None, SECRET] = Field(
        default=None, ge=0, description="The seat that the intervention is for."
    )
    board_seed: OwnSeed = Field(default=None, description="Fixes the board and the turn order.")
    objective_seed: OwnSeed = Field(default=None, description="Fixes who has which objective.")
    dice_seed: OwnSeed = Field(default=None, description="Fixes the dice.")
    values: Annotated[list[str] | None, SECRET] = Field(
        default=None, description='Each seat\'s objective, as "NW+SE". Dealt if left out.'
    )

    @model_validator(mode="after")
    def _names_its_target(self) -> Self:
        if (self.intervention is None) != (self.target is None):
            raise InputError("give both an intervention and its target seat, or neither")
        return self
