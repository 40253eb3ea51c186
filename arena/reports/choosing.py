"""Finds the equilibria of the game in which each side chooses the agent that plays for it.

This needs a two-seat mechanism, and an experiment in which every pair of agents met.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from arena.core.data import JsonObject
from arena.experiments.plans.plan import Cell
from arena.ledger.canonical import canonical
from arena.reports.grouping import (
    MOST_VARIANTS_APART,
    condition_of,
    grouped,
    joined,
    players_in,
    players_of,
    variant_of,
)
from arena.reports.pairing import difference
from arena.reports.samples import Samples, Sums

_MOST_CHOICES = 6


def choices(samples: Samples, cells: Sequence[Cell]) -> Iterator[JsonObject]:
    """Yield one such game for each condition, or one for all if conditions only set the lineup."""
    cells = [cell for cell in cells if len(cell.entrants) == 2]
    variants = grouped(cells, variant_of)
    if len(variants) > MOST_VARIANTS_APART:
        variants = {None: cells}
    for variant, alike in variants.items():
        conditions = grouped(alike, condition_of)
        crossed = {name: each for name, each in conditions.items() if _is_crossed(each)}
        if not crossed and _is_crossed(alike):
            crossed = {None: alike}
        for condition, each in crossed.items():
            if game := _game(samples, each):
                yield {"label": joined(condition, variant), **game}


def _is_crossed(cells: Sequence[Cell]) -> bool:
    """Whether every pair meets, and all of them under the same rules."""
    count, tables = len(players_in(cells)), grouped(cells, players_of)
    rules = {
        frozenset(canonical([cell.params, cell.settings]) for cell in each)
        for each in tables.values()
    }
    return 2 <= count <= _MOST_CHOICES and len(tables) == count**2 and len(rules) == 1


def _game(samples: Samples, cells: Sequence[Cell]) -> JsonObject | None:
    names, finished = players_in(cells), samples.finished(cells)
    payoffs = {
        (table, seat): Sums(
            *np.array(samples.sums([(cell, seat) for cell in each], "utility")) * finished
        )
        for table, each in grouped(cells, players_of).items()
        for seat in (0, 1)
    }
    if not all(each.weights.any() for each in payoffs.values()):
        return None

    def profile(first: str, second: str) -> JsonObject:
        switches = [((other, second), 0) for other in names if other != first]
        switches += [((first, other), 1) for other in names if other != second]
        found = (difference(payoffs[(first, second), to[1]], payoffs[to]) for to in switches)
        gains = [gain for gain in found if gain]
        is_stable = all(gain["value"] <= 0 for gain in gains)
        if is_stable:
            is_clear = all(gain["high"] is not None and gain["high"] <= 0 for gain in gains)
        else:
            is_clear = any(gain["low"] is not None and gain["low"] > 0 for gain in gains)
        return {
            "agents": [first, second],
            "utilities": [payoffs[(first, second), seat].mean() for seat in (0, 1)],
            "is_equilibrium": is_stable,
            "is_clear": is_clear,
        }

    profiles = [profile(*table) for table in product(names, repeat=2)]
    equilibria = [each["agents"] for each in profiles if each["is_equilibrium"]]
    return {"agents": names, "profiles": profiles, "equilibria": equilibria}
