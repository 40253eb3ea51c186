"""Grids of types, and a one-shot rule's outcome at every profile of one.

A lie is just another profile of the grid, so the rule is run once for each profile and every
question after that is answered from the table.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, product
from math import lcm, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount, require_exact
from arena.core.data import Json
from arena.core.direct import ONE_FOR_EACH_SEAT, AnyDirect, as_space
from arena.core.draws import Stream
from arena.core.errors import ArenaError
from arena.core.mechanism import Share

Grid = Sequence[Sequence[Json]]
"""Each seat's types."""

Integers = NDArray[Any]
"""Of int64 where that cannot overflow, and of Python integers otherwise."""

_SEATS_VARIED = 3
_SAFE_IN_INT64 = 2**48


def whole_grid(mechanism: AnyDirect) -> Grid:
    spaces = (as_space(mechanism.types(seat)) for seat in range(mechanism.seats))
    return [[space.at(index) for index in range(space.size)] for space in spaces]


def sampled_grids(mechanism: AnyDirect, width: int, always: Sequence[int] = ()) -> Iterator[Grid]:
    """Small grids in which a few seats vary. The first is the corner, for small witnesses."""
    spaces = [as_space(mechanism.types(seat)) for seat in range(mechanism.seats)]
    for number in count():
        stream = Stream(b"grids", str(number))
        others = [seat for seat in stream.shuffled(range(len(spaces))) if seat not in always]
        varied, grid = [*always, *others][:_SEATS_VARIED], []
        for seat, space in enumerate(spaces):
            # In every other grid the seats draw alike, since flaws often hide in ties.
            own = Stream(b"types", f"{number}/{seat * (number % 2)}")
            wanted = range(min(width, space.size) if seat in varied else 1)
            indexes = {own.integer(0, space.size - 1) if number else index for index in wanted}
            grid.append([space.at(index) for index in sorted(indexes)])
        yield grid


def as_integers(rows: Sequence[Sequence[Amount]]) -> tuple[Integers, int]:
    """The amounts times a common scale, and that scale."""
    require_exact(amount for row in rows for amount in row)
    scale = lcm(*{amount.denominator for row in rows for amount in row})
    whole = [[amount.numerator * (scale // amount.denominator) for amount in row] for row in rows]
    is_small = all(abs(amount) < _SAFE_IN_INT64 for row in whole for amount in row)
    return np.array(whole, dtype=np.int64 if is_small else object), scale


class SeatTable(NamedTuple):
    shares: list[Share]
    """The different shares that the seat ever gets."""
    reached: NDArray[np.int32]
    """Which of them it gets, by its own report and by the others' profile."""
    utilities: Integers
    """By true type and by share, times `scale`."""
    scale: int


class Outcomes:
    """Profiles are numbered as `itertools.product` gives them."""

    def __init__(self, mechanism: AnyDirect, grid: Grid) -> None:
        self.mechanism, self.grid = mechanism, grid
        self.size = prod(map(len, grid))
        self._seat_tables: dict[int, SeatTable] = {}
        self._strides = [prod(map(len, grid[seat + 1 :])) for seat in range(len(grid))]
        mechanism.clear([types[0] for types in grid])
        try:
            self._tabulate_plain()
        except TypeError:  # some allocation is a list or a dict
            self._tabulate_spelled()

    def _tabulate_plain(self) -> None:
        numbers: defaultdict[tuple[Json, Amount | None], int] = defaultdict(count().__next__)
        numbered, no_money = array("i"), [None] * len(self.grid)
        extend, number = numbered.extend, numbers.__getitem__
        for allocation, payments in map(self.mechanism.rule, product(*self.grid)):
            extend(map(number, zip(allocation, payments or no_money)))  # noqa: B905
        self._keep(numbered, [Share(*share, {}) for share in numbers])

    def _tabulate_spelled(self) -> None:
        shares: dict[str, tuple[int, Share]] = {}
        numbered, no_money = array("i"), [None] * len(self.grid)
        for allocation, payments in map(self.mechanism.rule, product(*self.grid)):
            for share in zip(allocation, payments or no_money, strict=True):
                numbered.append(shares.setdefault(repr(share), (len(shares), Share(*share, {})))[0])
        self._keep(numbered, [share for _, share in shares.values()])

    def _keep(self, numbered: "array[int]", shares: list[Share]) -> None:
        if len(numbered) != self.size * len(self.grid):
            raise ArenaError(ONE_FOR_EACH_SEAT)
        self.shares = shares
        self.has_money = any(share.payment is not None for share in shares)
        self.numbers = np.frombuffer(numbered, dtype=np.intc).reshape(self.size, len(self.grid))
        """Which of `shares` each seat gets, by profile and by seat."""

    def profile(self, number: int) -> list[Json]:
        return [types[self.type_at(seat, number)] for seat, types in enumerate(self.grid)]

    def type_at(self, seat: int, profile: Any) -> Any:
        return profile // self._strides[seat] % len(self.grid[seat])

    def allocation(self, profile: int) -> list[Json]:
        return [self.shares[number].allocation for number in self.numbers[profile].tolist()]

    def by_own_type(self, seat: int, by_profile: NDArray[Any]) -> NDArray[Any]:
        """Figures by profile, laid out by the seat's type and by the others' profile."""
        types = len(self.grid[seat])
        return by_profile.reshape(-1, types, self._strides[seat]).swapaxes(0, 1).reshape(types, -1)

    def by_profile(self, seat: int, by_own_type: NDArray[Any]) -> NDArray[Any]:
        types = len(self.grid[seat])
        return by_own_type.reshape(types, -1, self._strides[seat]).swapaxes(0, 1).reshape(-1)

    def seat_table(self, seat: int) -> SeatTable:
        """Utility is asked for once for each type and each share that the seat can reach."""
        if seat not in self._seat_tables:
            is_reached = np.zeros(len(self.shares), dtype=bool)
            is_reached[self.numbers[:, seat]] = True
            shares = [self.shares[number] for number in np.flatnonzero(is_reached)]
            renumbered = (np.cumsum(is_reached, dtype=np.int32) - 1)[self.numbers[:, seat]]
            utility = self.mechanism.utility
            rows = [
                [utility(seat, values, share) for share in shares] for values in self.grid[seat]
            ]
            reached = self.by_own_type(seat, renumbered)
            self._seat_tables[seat] = SeatTable(shares, reached, *as_integers(rows))
        return self._seat_tables[seat]

    @cached_property
    def reached_allocations(self) -> list[list[Json]]:
        """Some of the allocations that the rule makes, which are surely feasible."""
        sample = map(self.allocation, range(0, self.size, self.size // 5000 + 1))
        return list({repr(allocation): allocation for allocation in sample}.values())
