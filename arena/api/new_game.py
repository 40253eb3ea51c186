"""The function `arena.new_game`, which starts a game to be stepped by hand."""

import secrets
from collections.abc import Mapping
from typing import Any

from arena.client.scenarios import configure_scenario
from arena.core.data import exact
from arena.core.errors import InputError
from arena.core.game import Game
from arena.inputs.files import StrPaths
from arena.inputs.user_code import MechanismSpec, load_mechanism
from arena.verifier.counterexample_seeds import seeded_draws


def new_game(
    mechanism: MechanismSpec,
    *,
    params: Mapping[str, Any] | None = None,
    scenario: StrPaths | None = None,
    seats: int | None = None,
    seed: int | None = None,
) -> Game:
    """Deal and start a game that you step yourself. Nothing is stored or signed.

    Args:
        mechanism: An installed name, `file.py:Class`, or a class.
        params: The mechanism's parameters.
        scenario: A scenario's file, files or folder.
        seats: The number of seats, where that can vary.
        seed: Fixes the values and all later chance, as the same seed does in `arena.play`.

    Returns:
        The game at its first turn.

    Raises:
        InputError: If the mechanism, a parameter or the scenario is wrong.
    """
    if seed is not None and type(seed) is not int:
        raise InputError("a seed is an integer")
    rules = configure_scenario(load_mechanism(mechanism), scenario, params or {}, seats, at_least=0)
    draws = seeded_draws(secrets.randbits(256) if seed is None else seed)
    return Game(rules, exact(rules.params.values or rules.deal(draws)), draws)
