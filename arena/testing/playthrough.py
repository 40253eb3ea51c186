"""One seeded play as text. Kept beside a mechanism's tests, it shows any change to the rules."""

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
    """The rules, the values, each actor's view and random action, and the outcome."""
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
