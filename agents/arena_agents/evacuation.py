"""The baselines of `evacuation`. They know the room's plan, but of people only what they see."""

import re
from collections import deque
from functools import cache
from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_mechanisms.games.evacuation import room
from arena_mechanisms.games.evacuation.room import EXITS, Cell

_HEADING = re.compile(rf"heading for the ({'|'.join(EXITS)}) exit")
_APPRAISED = re.compile(rf"({'|'.join(EXITS)}) ([0-9]+\.[0-9])")
_HEMMED_IN = 4


@cache
def _steps_to(exit_name: str, has_obstacles: bool) -> dict[Cell, int]:
    """The length of the shortest walk from each cell."""
    steps = dict.fromkeys(EXITS[exit_name], 0)
    frontier = deque(steps)
    while frontier:
        cell = frontier.popleft()
        for _, neighbour in room.reachable(cell, has_obstacles):
            if neighbour not in steps:
                steps[neighbour] = steps[cell] + 1
                frontier.append(neighbour)
    return steps


def _move(turn: Turn) -> str:
    """Along a shortest walk, or else sideways, which gets round someone who stands still."""
    view = turn.view
    if view["target"] is None:
        return "stay"
    target = tuple(view["target"])
    steps = _steps_to(room.EXIT_AT[target], turn.params["layout"] != "open")

    def rank(name: str) -> tuple[int, bool, int]:
        cell = tuple(view["moves"][name])
        return steps[cell], name == "stay", room.squared_distance(cell, target)

    return str(min(view["moves"], key=rank))


def _costs(turn: Turn, crowd_weight: float) -> dict[str, float]:
    """Each exit's cost in cells, from what the seat sees or from its own appraisal."""
    view = turn.view
    if "exits" in view:
        costs = {
            name: float(seen["distance"]) + crowd_weight * float(seen["crowd"])
            for name, seen in view["exits"].items()
        }
    else:
        appraised = dict(_APPRAISED.findall(view["appraisal"]))
        costs = {name: float(appraised.get(name, 0)) for name in EXITS}
    for message in view.get("messages", ()):
        if message["seat"] != turn.seat and (heading := _HEADING.search(message["text"])):
            costs[heading[1]] += crowd_weight
    return costs


def _flee(turn: Turn, crowd_weight: float) -> JsonObject:
    phase = turn.view["phase"]
    if phase == "move":
        return {"move": _move(turn)}
    if phase == "feel":
        return {"feeling": "Hemmed in." if turn.view["head_count"] >= _HEMMED_IN else "Calm."}
    costs = _costs(turn, crowd_weight)
    if phase == "appraise":
        listed = ", ".join(f"{name} {cost:.1f}" for name, cost in costs.items())
        return {"appraisal": f"Lower is better: {listed}."}
    best = min(costs, key=costs.__getitem__)
    return {"message": f"I am heading for the {best} exit."} if phase == "talk" else {"exit": best}


@plays("exits")
def nearest_exit(turn: Turn) -> JsonObject:
    """Heads for the nearest exit, whatever it sees or hears."""
    return _flee(turn, 0)


@plays("exits")
def least_crowded_exit(
    turn: Turn, weight: Annotated[float, Field(ge=0, le=1000)] = 1
) -> JsonObject:
    """Counts each person seen towards an exit, or heard heading there, as `weight` cells more."""
    return _flee(turn, weight)
