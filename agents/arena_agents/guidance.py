"""What a game's workflow shows a model, where the game has one."""

from collections.abc import Callable

from arena.core.agent import Turn
from arena.core.data import JsonObject
from arena_agents import workflow
from arena_agents.classic import steps

_BY_FAMILY: dict[str, Callable[[Turn], JsonObject | None]] = {
    "claims": workflow.advice,
    "matrix": steps.scan_steps,
    "tree": steps.induction_steps,
}


def guidance(turn: Turn) -> JsonObject | None:
    advise = _BY_FAMILY.get(turn.family)
    return advise(turn) if advise else None
