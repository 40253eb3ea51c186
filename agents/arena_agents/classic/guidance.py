"""The steps of a classic game's workflow, for a model to take."""

from collections.abc import Callable

from arena.core.agent import Turn
from arena.core.data import JsonObject
from arena_agents.classic import steps

_BY_FAMILY: dict[str, Callable[[Turn], JsonObject | None]] = {
    "matrix": steps.scan_steps,
    "tree": steps.induction_steps,
}


def guidance(turn: Turn) -> JsonObject | None:
    advise = _BY_FAMILY.get(turn.family)
    return advise(turn) if advise else None
