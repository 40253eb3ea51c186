"""The room of `evacuation`. A cell is (row, column), from 0 at the top left."""

from functools import cache
from itertools import product

Cell = tuple[int, int]

SIDE = 33
EXITS: dict[str, tuple[Cell, ...]] = {
    "left": ((15, 0), (16, 0), (17, 0)),
    "bottom": ((32, 15), (32, 16), (32, 17)),
    "right": ((17, 32),),
}
EXIT_AT = {cell: name for name, cells in EXITS.items() for cell in cells}
MOVES: dict[str, Cell] = {
    "stay": (0, 0),
    "up_left": (-1, -1),
    "up": (-1, 0),
    "up_right": (-1, 1),
    "left": (0, -1),
    "right": (0, 1),
    "down_left": (1, -1),
    "down": (1, 0),
    "down_right": (1, 1),
}

OBSTACLE_ROWS = (2, 4, 6, 8, 10, 12, 19, 21, 23, 25, 27, 29)
OBSTACLES = tuple(product(OBSTACLE_ROWS, (*range(4, 15), *range(18, 29))))
CHAIRS = tuple((row + 1, column) for row, column in OBSTACLES)


def squared_distance(one: Cell, other: Cell) -> int:
    return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2


def nearest_cell(exit_name: str, position: Cell) -> Cell:
    """Return the exit's cell that is nearest to a position.

    An exit's cells lie side by side, so there is never a tie.
    """
    return min(EXITS[exit_name], key=lambda cell: squared_distance(cell, position))


@cache
def interior(has_obstacles: bool) -> tuple[Cell, ...]:
    """Where a person may start, row by row."""
    blocked = set(OBSTACLES if has_obstacles else ())
    inside = range(1, SIDE - 1)
    return tuple(cell for cell in product(inside, inside) if cell not in blocked)


@cache
def floor(has_obstacles: bool) -> frozenset[Cell]:
    """Where a person may stand."""
    return frozenset((*interior(has_obstacles), *EXIT_AT))


@cache
def reachable(position: Cell, has_obstacles: bool) -> tuple[tuple[str, Cell], ...]:
    """Each move that no wall or obstacle forbids, and where it leads."""
    row, column = position
    steps = ((name, (row + down, column + right)) for name, (down, right) in MOVES.items())
    return tuple(step for step in steps if step[1] in floor(has_obstacles))


@cache
def offsets_within(radius: int) -> tuple[Cell, ...]:
    span = range(-radius, radius + 1)
    return tuple(
        cell for cell in product(span, span) if squared_distance(cell, (0, 0)) <= radius**2
    )
