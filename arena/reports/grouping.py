"""Groups a plan's cells into the rows of a report."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from arena.experiments.plans.plan import Cell

K = TypeVar("K", bound=Hashable)

MOST_VARIANTS_APART = 24


def grouped(cells: Iterable[Cell], key: Callable[[Cell], K]) -> dict[K, list[Cell]]:
    """Group cells by a key, keeping the plan's order."""
    groups: dict[K, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return groups


def condition_of(cell: Cell) -> str | None:
    return cell.condition


def players_of(cell: Cell) -> tuple[str, ...]:
    return cell.players


def variant_of(cell: Cell) -> str | None:
    varied = [
        f"{name}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in cell.variant.items()
    ]
    return ", ".join(varied) or None


def persona_of(cell: Cell) -> str | None:
    return next(filter(None, cell.personas), None)


def lineup_of(cell: Cell) -> str:
    """Name the players of a cell, whatever their seats."""
    counts = sorted(Counter(cell.players).items())
    return " + ".join(
        name if count == 1 else f"{count} \N{MULTIPLICATION SIGN} {name}" for name, count in counts
    )


def players_in(cells: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for name in cell.players))


def agents_in(cells: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for name in cell.agents))


def joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
