"""The rating methods by name, and which of them suit a list of results."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena.core.errors import InputError, unknown
from arena.ratings.bradley_terry import bradley_terry
from arena.ratings.composite import composite
from arena.ratings.forfeits import count_forfeits
from arena.ratings.gain import gain
from arena.ratings.glicko import glicko2
from arena.ratings.leaderboard import Leaderboard
from arena.ratings.plackett_luce import plackett_luce
from arena.ratings.results import Result


class RatingOptions(NamedTuple):
    """The user's options for the rating methods."""

    role_effect: bool = True
    margin: bool = False


class Method(NamedTuple):
    """A rating method, with its title and its function."""

    title: str
    places: int
    """The decimal places worth showing."""
    rate: Callable[[Sequence[Result], RatingOptions], Leaderboard]


METHODS = {
    "gain": Method("Own gain", 2, lambda results, _: gain(results)),
    "bradley_terry": Method(
        "Bradley-Terry", 0, lambda results, options: bradley_terry(results, options.role_effect)
    ),
    "glicko2": Method("Glicko-2", 0, lambda results, options: glicko2(results, options.margin)),
    "composite": Method("Composite score", 1, lambda results, _: composite(results)),
    "plackett_luce": Method("Plackett-Luce", 2, lambda results, _: plackett_luce(results)),
}


def method_named(name: str) -> str:
    spelled = name.lower().replace("-", "_").replace("glicko_2", "glicko2")
    if spelled not in METHODS:
        raise InputError(unknown("method", name, METHODS))
    return spelled


def suited_to(results: Sequence[Result]) -> list[str]:
    """The methods that can rate these results. The default comes first."""
    if any(len(result.agents) > 2 for result in results):
        return ["gain", "plackett_luce"]
    has_surplus = all(result.surplus is not None for result in results)
    return ["gain", "bradley_terry", "glicko2", *["composite"] * has_surplus, "plackett_luce"]


def leaderboard(method: str, results: Sequence[Result], options: RatingOptions) -> Leaderboard:
    """Rate the results by the method of that name."""
    return METHODS[method].rate(results, options).with_abandoned(count_forfeits(results))
