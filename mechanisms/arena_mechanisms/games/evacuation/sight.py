"""What a person in `evacuation` sees of each exit, worked out in integers alone.

A set of cells is an integer with one bit for each, so counting a crowd costs the same however
many people the room holds.
"""

from fractions import Fraction
from functools import cache, reduce
from math import isqrt
from operator import or_
from typing import NamedTuple

from arena import JsonObject
from arena.core.amounts import write_decimal
from arena_mechanisms.games.evacuation.room import EXITS, SIDE, Cell, floor, squared_distance

RADIUS = 10

_ONE = 10**9
# The cosines of 0, 3.6, 7.2 ... 90 degrees. A platform's own could differ in the last digit.
_COSINES = (
    1_000_000_000, 998_026_728, 992_114_701, 982_287_251, 968_583_161, 951_056_516, 929_776_486,
    904_827_052, 876_306_680, 844_327_926, 809_016_994, 770_513_243, 728_968_627, 684_547_106,
    637_423_990, 587_785_252, 535_826_795, 481_753_674, 425_779_292, 368_124_553, 309_016_994,
    248_689_887, 187_381_315, 125_333_234, 62_790_520, 0,
)  # fmt: skip
_QUARTER = [(_COSINES[step], _COSINES[25 - step]) for step in range(25)]
_DIRECTIONS = [
    *_QUARTER,
    *((-sine, cosine) for cosine, sine in _QUARTER),
    *((-cosine, -sine) for cosine, sine in _QUARTER),
    *((sine, -cosine) for cosine, sine in _QUARTER),
]
_ENDS = [
    ((RADIUS * down + _ONE // 2) // _ONE, (RADIUS * right + _ONE // 2) // _ONE)
    for down, right in _DIRECTIONS
]


class Outlook(NamedTuple):
    """How far away an exit is from one place, and what can be seen towards it."""

    distance: int
    """The mean over the exit's cells, in billionths of a cell."""
    cones: tuple[int, ...]
    """For each of its cells, the cells in sight towards it."""


def bit(cell: Cell) -> int:
    return 1 << (cell[0] * SIDE + cell[1])


@cache
def _line_to(end: Cell) -> tuple[Cell, ...]:
    """Bresenham's line from (0, 0), which is left out. A half rounds away from the start."""
    steps = max(map(abs, end))

    def along(length: int, step: int) -> int:
        return (2 * abs(length) * step + steps) // (2 * steps) * (1 if length > 0 else -1)

    return tuple((along(end[0], step), along(end[1], step)) for step in range(1, steps + 1))


@cache
def _ends_towards(down: int, right: int) -> frozenset[Cell]:
    """The ends of the rays within 45 degrees: those that go at least as far along as across."""
    return frozenset(
        end
        for (cosine, sine), end in zip(_DIRECTIONS, _ENDS, strict=True)
        if cosine * down + sine * right >= abs(cosine * right - sine * down)
    )


@cache
def _floor_bits(has_obstacles: bool) -> dict[Cell, int]:
    return {cell: bit(cell) for cell in floor(has_obstacles)}


@cache
def outlooks(position: Cell, has_obstacles: bool) -> dict[str, Outlook]:
    (row, column), bits = position, _floor_bits(has_obstacles)

    @cache
    def ray(end: Cell) -> int:
        seen = 0
        for down, right in _line_to(end):
            if (cell := (row + down, column + right)) not in bits:
                break
            seen |= bits[cell]
        return seen

    def cone(aim: Cell) -> int:
        return reduce(or_, map(ray, _ends_towards(aim[0] - row, aim[1] - column)))

    return {
        name: Outlook(
            sum(isqrt(squared_distance(position, cell) * _ONE**2) for cell in cells) // len(cells),
            tuple(map(cone, cells)),
        )
        for name, cells in EXITS.items()
    }


@cache
def _to_a_tenth(numerator: int, denominator: int) -> str:
    return write_decimal(Fraction(numerator, denominator), 1)


def perceive(position: Cell, occupied: int, has_obstacles: bool) -> JsonObject:
    """Each exit's distance and crowd, both averaged over its cells."""
    return {
        name: {
            "distance": _to_a_tenth(distance, _ONE),
            "crowd": _to_a_tenth(sum((cone & occupied).bit_count() for cone in cones), len(cones)),
        }
        for name, (distance, cones) in outlooks(position, has_obstacles).items()
    }


def distance_to_nearest_exit(position: Cell, has_obstacles: bool) -> str:
    nearest = min(outlook.distance for outlook in outlooks(position, has_obstacles).values())
    return _to_a_tenth(nearest, _ONE)
