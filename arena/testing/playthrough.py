"""Writes one seeded, random play of a mechanism as text."""

import json
from collections.abc import Mapping
from typing import Any

from arena.core.data import Json, exact
from arena.core.mechanism import configure
from arena.inputs.user_code import MechanismSpec, load_mechanism
from arena.testing.rollout import RandomRollout, draws_for, take_turn


def _spelled(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def playthrough(
    mechanism: MechanismSpec,
    params: Mapping[str, Any] | None = None,
    *,
    seats: int | None = None,
    seed: int = 0,
) -> str:
    """Play a mechanism once with random actions, and describe the play.

    Keep the text beside your tests and compare it, and any change to the rules will show.

    Args:
        mechanism: A class, an installed name, or `file.py:Class`.
        params: The mechanism's parameters.
        seats: The number of seats, if not the mechanism's default.
        seed: The seed of the draws and the actions.

    Returns:
        The rules, each seat's values, each turn's views and actions, and the outcome.

    Raises:
        InputError: The mechanism cannot be loaded, or a parameter is wrong.
        ConformanceError: The mechanism fails during the play.
    """
    kind = load_mechanism(mechanism)
    rules = configure(kind, exact(params or {}), seats)
    rollout = RandomRollout(rules, seed, rules.params.values or exact(rules.deal(draws_for(seed))))
    lines = [f"{kind.name} version {kind.version} {_spelled(params or {})}", "", rules.rules(), ""]
    lines += [f"seat {seat} has {_spelled(values)}" for seat, values in enumerate(rollout.values)]
    game = rollout.begin()
    for actions in rollout.script:
        lines += ["", f"turn {game.turn}"]
        for seat, action in actions.items():
            if view := rules.view(game.state, seat):
                lines.append(f"  seat {seat} sees {_spelled(view)}")
            lines.append(f"  seat {seat} sends {_spelled(action)}")
        take_turn(game, actions)
    lines += ["", *(f"{key}: {_spelled(value)}" for key, value in rollout.outcome.items())]
    return "\n".join(lines) + "\n"
