"""Plays of `matrix_game` and `tree_game` with no referee. Paths are written as "212"."""

from arena.core.catalog import find_mechanism
from arena.core.game import Game
from arena.core.mechanism import configure
from arena.testing.rollout import draws_for, take_turn

TREES = ("escalation", "monopoly", "hot_cold", "draco", "trigame")


def begin(game=None, seed=0, **params):
    name = "tree_game" if game in TREES or "outcomes" in params else "matrix_game"
    mechanism = configure(find_mechanism(name), {"game": game, **params})
    return Game(mechanism, [{}, {}], draws_for(seed))


def stage_of(game=None, **params):
    return begin(game, **params).state.scenario.stage


def played(game, paths, **params):
    match = begin(game, rounds=len(paths.split()), **params)
    digits = iter(paths.replace(" ", ""))
    while match.actors:
        take_turn(match, {seat: {"action": f"choice_{next(digits)}"} for seat in match.actors})
    return match


def written(paths):
    return " ".join("".join(str(action + 1) for action in path) for path in paths)
