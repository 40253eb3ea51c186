"""The settings of `evacuation`, and what its people are told."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from arena import SECRET
from arena_mechanisms.games.crowds import CrowdParams
from arena_mechanisms.games.evacuation.room import CHAIRS, OBSTACLE_ROWS, SIDE, interior
from arena_mechanisms.games.evacuation.sight import RADIUS

PERSONAS = ("confident and strong", "confident and weak", "fearful and strong", "fearful and weak")
MAX_WORDS = 49

Pair = Annotated[list[int], Field(min_length=2, max_length=2)]


class EvacuationParams(CrowdParams):
    """The parameters of `evacuation`."""

    rounds: int = Field(default=50, ge=1, le=500, description="Rounds before staying is fatal.")
    layout: Literal["open", "obstacles", "seated"] = Field(
        default="open", description="Seated puts 264 people in place, one below each obstacle."
    )
    talk: bool = Field(default=True, description="Whether those who reconsider speak and listen.")
    earshot: int = Field(default=5, ge=1, le=45, description="How many cells a voice carries.")
    framing: Literal["neutral", "selfish"] = Field(
        default="neutral", description="A control that adds to everyone's character."
    )
    reconsider_percent: int = Field(
        default=20, ge=0, le=100, description="The chance to choose an exit anew, after round 1."
    )
    reflect: bool = Field(
        default=True, description="Whether a feeling and an appraisal come before each choice."
    )
    movement: Literal["in_turn", "at_once"] = Field(
        default="in_turn", description="Whether each step is chosen after those before it are made."
    )
    starts: Annotated[list[Pair] | None, SECRET] = Field(
        default=None, description="Each seat's first cell, as [row, column]. Drawn if left out."
    )

    @property
    def has_obstacles(self) -> bool:
        return self.layout != "open"

    @model_validator(mode="after")
    def _starts_are_free(self) -> Self:
        if self.starts is None:
            return self
        if self.layout == "seated":
            raise ValueError("the seated layout fixes the starts; use the layout obstacles")
        free = set(interior(self.has_obstacles))
        for seat, (row, column) in enumerate(self.starts):
            if (row, column) not in free:
                raise ValueError(f"starts: seat {seat} is not on a free cell inside the room")
            free.remove((row, column))
        return self

    def head_counts(self) -> dict[str, int | None]:
        return {
            **super().head_counts(),
            "starts": None if self.starts is None else len(self.starts),
            "layout": len(CHAIRS) if self.layout == "seated" else None,
        }


def rules_text(params: EvacuationParams, seats: int) -> str:
    rows = ", ".join(map(str, OBSTACLE_ROWS))
    obstacles = f"Obstacles fill rows {rows} at columns 4 to 14 and 18 to 28. "
    selfish = "You are selfish, and unwilling to help anyone. "
    talk = (
        f'In the "talk" phase send {{"message": "..."}}, in under {MAX_WORDS + 1} words and '
        f"without numbers, or empty for silence. It carries {params.earshot} cells, and lasts one "
        "round. "
    )
    reflect = (
        'In the "feel" phase say how panicked you are, as {"feeling": "..."}. In the "appraise" '
        'phase weigh up each exit, as {"appraisal": "..."}. Nobody else learns of either. '
    )
    at_once = " All step at once, and if someone gets to your cell first, you stay."
    return (
        f"An earthquake has struck, and you are one of {seats} people in a room. Get out: to be "
        f"inside after {params.rounds} rounds is fatal. `values` in your view is your character. "
        f"{selfish * (params.framing == 'selfish')}"
        f"The room has {SIDE} by {SIDE} cells, each [row, column] from 0 at the top left, and a "
        "cell holds one person. Its border is wall, but for a left, a bottom and a right exit. "
        f"{obstacles * params.has_obstacles}"
        "In round 1, and now and then afterwards, you consider which exit to head for. `exits` "
        f"gives each one's distance, and the crowd that you see within {RADIUS} cells that way. "
        f"{talk * params.talk}{reflect * params.reflect}"
        'In the "choose" phase send {"exit": NAME}, and its nearest cell becomes your `target`. '
        'Every round has a "move" phase: send {"move": NAME}, with a name from `moves`, which '
        "gives the cell that each leads to. You are out once you reach any exit."
        f"{at_once * (params.movement == 'at_once')}"
    )
