"""Tables of a one-shot mechanism's outcomes for many combinations of reports.

A profile is one report, or none, from each seat. A grid is all the profiles that can be made from
a list of moves for each seat. A lie is just another profile of the grid, so the rule is run once
for each profile and draw, and every question after that is answered from the table.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count, product
from math import lcm, prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount, require_exact
from arena.core.data import Json, exact
from arena.core.direct import ONE_FOR_EACH_SEAT, Space, as_space
from arena.core.draws import Draws, Stream
from arena.core.errors import ArenaError, InputError
from arena.core.mechanism import Share
from arena.economics.incentives.chance import Path, Unsearchable, chance_of
from arena.economics.incentives.counterexample import spelled
from arena.economics.incentives.sealed_round import SealedRound, overrides

T = TypeVar("T")
K = TypeVar("K")

Integers = NDArray[Any]
"""Of int64 where that cannot overflow, and of Python integers otherwise."""

_SEATS_VARIED = 3
_SAFE_IN_INT64 = 2**48


class Axis(NamedTuple):
    """The moves of one seat in a grid."""

    moves: list[Json]
    """Its types, then any other reports, and last None if it may stay out."""
    types: int
    """How many of `moves` are types."""

    @property
    def reports(self) -> int:
        """How many of `moves` are not staying out."""
        return len(self.moves) - (self.moves[-1] is None)


Grid = Sequence[Axis]


def _as_played(sealed: SealedRound, seat: int, listed: Json, is_type: bool = True) -> Json:
    """A listed type or report as play reads it, which has to be the same thing."""
    mechanism = sealed.mechanism
    if not sealed.is_users:
        return listed
    if listed is None:
        raise Unsearchable("`types` lists None, which means staying out and cannot be a value")
    try:
        sent, read = exact(mechanism.write_report(listed)), [sealed.as_read(seat, listed)]
        if is_type and overrides(mechanism, "read_values"):
            read.append(mechanism.read_values(seat, sent))
        if is_type and overrides(mechanism, "types"):
            read[0] = mechanism.read_report(seat, sent)
        if all(exact(mechanism.write_report(each)) == sent for each in read):
            return read[0]
    except InputError:
        pass
    raise Unsearchable(
        f"the mechanism lists {spelled(mechanism, listed)} for seat {seat}, but a match refuses it "
        "or reads it as something else"
    )


def _listed(space: Space[Json]) -> Iterator[Json]:
    return map(space.at, range(space.size))


def whole_grid(sealed: SealedRound, other_reports: bool, absences: bool) -> Grid:
    """Every type, and as asked the reports that are no type, and staying out."""
    mechanism, grid = sealed.mechanism, []
    for seat in range(mechanism.seats):
        types = [_as_played(sealed, seat, t) for t in _listed(as_space(mechanism.types(seat)))]
        moves = list(types)
        if other_reports and overrides(mechanism, "types"):
            known = set(map(repr, types))
            listed = (each for each in _listed(mechanism.space(seat)) if each is not None)
            reports = (_as_played(sealed, seat, each, is_type=False) for each in listed)
            moves += [report for report in reports if repr(report) not in known]
        grid.append(Axis(moves + [None] * absences, len(types)))
    return grid


def sampled_grids(sealed: SealedRound, width: int, always: Sequence[int] = ()) -> Iterator[Grid]:
    """Small grids in which a few seats vary. The first is the corner, for small witnesses.

    The third has both ends of every seat's types, which a random one would seldom reach.
    """
    mechanism = sealed.mechanism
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
            if number == 2:
                indexes = {space.size - 1 - index for index in wanted[:-1]} | {0}
            drawn = (space.at(index) for index in sorted(indexes))
            types = [_as_played(sealed, seat, each) for each in drawn]
            # In every third grid the other seats stay out, so that a seat is sometimes alone.
            if seat not in varied and number % 3 == 1:
                types = []
            grid.append(Axis(types + [None] * (seat in varied or not types), len(types)))
        yield grid


def as_integers(rows: Sequence[Sequence[Amount]]) -> tuple[Integers, int]:
    """The amounts times a common scale, and that scale."""
    require_exact(amount for row in rows for amount in row)
    scale = lcm(*{amount.denominator for row in rows for amount in row})
    whole = [[amount.numerator * (scale // amount.denominator) for amount in row] for row in rows]
    is_small = all(abs(amount) < _SAFE_IN_INT64 for row in whole for amount in row)
    return np.array(whole, dtype=np.int64 if is_small else object), scale


class Prospect(NamedTuple):
    """One seat's result at one profile: a share for each way in which the draws can fall."""

    paths: tuple[Path, ...]
    shares: tuple[int, ...]
    """As numbers in `Outcomes.shares`."""


class SeatTable(NamedTuple):
    """A table of the results that one seat can get, and of their worth to each of its types."""

    prospects: list[Prospect]
    """The different prospects that the seat ever gets."""
    reached: NDArray[np.int32]
    """Which of them it gets, by its own move and by the others' profile."""
    utilities: Integers
    """On average over the draws, by true type and by prospect, times `scale`."""
    scale: int


class Outcomes:
    """A table of the outcome at every profile of a grid.

    Profiles are numbered in the order of `itertools.product`.
    A row is one profile under one fall of the draws. Without draws, rows and profiles are the same.
    """

    def __init__(self, sealed: SealedRound, grid: Grid, most_rows: int) -> None:
        self.sealed, self.mechanism, self.grid = sealed, sealed.mechanism, grid
        self._moves = [axis.moves for axis in grid]
        self.size = prod(map(len, self._moves))
        self._seat_tables: dict[int, SeatTable] = {}
        self._strides = [prod(map(len, self._moves[seat + 1 :])) for seat in range(len(grid))]
        before = repr(self._moves)
        self._row_counts: NDArray[np.intc] | None = None
        if sealed.is_plain:
            self._tabulate_rule()
        else:
            self._tabulate_play(most_rows)
        if repr(self._moves) != before:
            raise Unsearchable("the rule changes its `reports` argument; make it work on a copy")
        self.has_money = any(share.payment is not None for share in self.shares)
        self.draws_matter = len(self.numbers) > self.size

    def _profiles(self) -> Iterator[list[Json]]:
        return map(list, product(*self._moves))  # as in play, the rule gets a list of its own

    def _tabulate_rule(self) -> None:
        self.mechanism.clear([moves[0] for moves in self._moves])
        try:
            numbered, shares = self._number_hashable_shares()
        except TypeError:  # some allocation is a list or a dict
            numbered, shares = self._number_spelled_shares()
        if len(numbered) != self.size * len(self.grid):
            raise ArenaError(ONE_FOR_EACH_SEAT)
        self.shares: list[Share] = shares
        self.numbers = self._by_seat(numbered)
        """Which of `shares` each seat gets, by row and by seat."""
        self.prospects = [Prospect(((),), (number,)) for number in range(len(shares))]
        self.prospect_numbers = self.numbers
        """Which of `prospects` each seat gets, by profile and by seat."""

    def _by_seat(self, numbered: "array[int]") -> NDArray[np.intc]:
        return np.frombuffer(numbered, dtype=np.intc).reshape(-1, len(self.grid))

    def _number_hashable_shares(self) -> tuple["array[int]", list[Share]]:
        numbers: defaultdict[tuple[Json, Amount | None], int] = defaultdict(count().__next__)
        numbered, no_money = array("i"), [None] * len(self.grid)
        extend, number = numbered.extend, numbers.__getitem__
        for allocation, payments in map(self.mechanism.rule, self._profiles()):
            extend(map(number, zip(allocation, payments or no_money)))  # noqa: B905
        return numbered, [Share(*share, {}) for share in numbers]

    def _number_spelled_shares(self) -> tuple["array[int]", list[Share]]:
        shares: dict[str, tuple[int, Share]] = {}
        numbered, no_money = array("i"), [None] * len(self.grid)
        for allocation, payments in map(self.mechanism.rule, self._profiles()):
            for share in zip(allocation, payments or no_money, strict=True):
                numbered.append(shares.setdefault(repr(share), (len(shares), Share(*share, {})))[0])
        return numbered, [share for _, share in shares.values()]

    def _tabulate_play(self, most_rows: int) -> None:
        self.shares, self.prospects = [], []
        seats = range(len(self.grid))
        share_numbers: dict[str, int] = {}
        prospect_numbers: dict[Prospect, int] = {}
        trees: dict[tuple[Path, ...], tuple[Path, ...]] = {}
        # Many profiles lead to the same lottery, which is then taken apart only once.
        known: dict[Hashable, tuple[list[int], list[int]]] = {}

        def numbered(item: T, key: K, numbers: dict[K, int], items: list[T]) -> int:
            if numbers.setdefault(key, len(items)) == len(items):
                items.append(item)
            return numbers[key]

        by_row, by_profile, row_counts = array("i"), array("i"), array("i")
        for reports in self._profiles():
            paths, settlements = self.sealed.lottery(reports)
            paths = trees.setdefault(paths, paths)
            key: Hashable = (
                id(paths),
                *[
                    (tuple(s.allocation or ()), tuple(s.payments or ()), s.summary or None)
                    for s in settlements
                ],
            )
            try:
                found = known.get(key)
            except TypeError:  # some allocation or summary is a list or a dict
                key = repr(key)
                found = known.get(key)
            if found is None:
                shares = (each.share(seat) for each in settlements for seat in seats)
                rows = [numbered(each, repr(each), share_numbers, self.shares) for each in shares]
                own = (Prospect(paths, tuple(rows[seat :: len(seats)])) for seat in seats)
                prospects = [numbered(p, p, prospect_numbers, self.prospects) for p in own]
                found = known[key] = rows, prospects
            by_row.extend(found[0])
            by_profile.extend(found[1])
            row_counts.append(len(paths))
            if len(by_row) > most_rows * len(seats):
                raise Unsearchable("the draws can fall in too many ways; try smaller parameters")
        self.numbers, self.prospect_numbers = self._by_seat(by_row), self._by_seat(by_profile)
        self._row_counts = np.frombuffer(row_counts, dtype=np.intc)

    @cached_property
    def row_profiles(self) -> NDArray[np.int32]:
        """The profile of each row."""
        profiles = np.arange(self.size, dtype=np.int32)
        return profiles if self._row_counts is None else np.repeat(profiles, self._row_counts)

    def rows_of(self, profile: int) -> range:
        bounds = np.array([profile, profile + 1], dtype=np.int32)
        return range(*np.searchsorted(self.row_profiles, bounds).tolist())

    def profile(self, number: int) -> list[Json]:
        return [moves[self.move_at(seat, number)] for seat, moves in enumerate(self._moves)]

    def move_at(self, seat: int, profile: Any) -> Any:
        return profile // self._strides[seat] % len(self._moves[seat])

    def _profiles_where(self, allows: Callable[[Axis, int], bool]) -> NDArray[np.bool_]:
        mask = np.ones(1, dtype=bool)
        for axis in self.grid:
            own = [allows(axis, move) for move in range(len(axis.moves))]
            mask = np.logical_and.outer(mask, own).reshape(-1)
        return mask

    @cached_property
    def all_truthful(self) -> NDArray[np.bool_]:
        """By profile, whether every seat takes part and reports one of its types."""
        return self._profiles_where(lambda axis, move: move < axis.types)

    @cached_property
    def truthful_or_out(self) -> NDArray[np.bool_]:
        """By profile, whether every seat that takes part reports one of its types."""
        return self._profiles_where(lambda axis, move: not axis.types <= move < axis.reports)

    def first(self, by_profile: NDArray[np.bool_]) -> int:
        """The first profile that is marked. One in which all take part makes a plainer witness."""
        preferred = by_profile & self.all_truthful
        return int((preferred if preferred.any() else by_profile).argmax())

    def first_row(self, by_row: NDArray[np.bool_]) -> int:
        preferred = by_row & self.all_truthful[self.row_profiles]
        return int((preferred if preferred.any() else by_row).argmax())

    def row_shares(self, row: int) -> list[Share]:
        return [self.shares[number] for number in self.numbers[row].tolist()]

    def allocation(self, row: int) -> list[Json]:
        return [share.allocation for share in self.row_shares(row)]

    def shows_row(self, row: int) -> Callable[[Draws], bool] | None:
        """Tells whether draws give this row's outcome. None if all do."""
        profile = int(self.row_profiles[row])
        if self._row_counts is None or self._row_counts[profile] == 1:
            return None

        def shows(draws: Draws) -> bool:
            settlement = self.sealed.settle(self.profile(profile), draws)
            return list(map(settlement.share, range(len(self.grid)))) == self.row_shares(row)

        return shows

    def by_own_move(self, seat: int, by_profile: NDArray[Any]) -> NDArray[Any]:
        """Figures by profile, laid out by the seat's move and by the others' profile."""
        moves = len(self._moves[seat])
        return by_profile.reshape(-1, moves, self._strides[seat]).swapaxes(0, 1).reshape(moves, -1)

    def by_profile(self, seat: int, by_own_type: NDArray[Any]) -> NDArray[Any]:
        """The inverse of `by_own_move`, with zeros for moves that have no figures."""
        moves, (types, others) = len(self._moves[seat]), by_own_type.shape
        whole = np.zeros((moves, others), dtype=by_own_type.dtype)
        whole[:types] = by_own_type
        return whole.reshape(moves, -1, self._strides[seat]).swapaxes(0, 1).reshape(-1)

    def profile_at(self, seat: int, move: int, others: int) -> int:
        """The number of the profile at a place in the layout of `by_own_move`."""
        before, after = divmod(others, self._strides[seat])
        return (before * len(self._moves[seat]) + move) * self._strides[seat] + after

    def mean(self, prospect: Prospect, measure: Callable[[Share], Amount]) -> Amount:
        if len(prospect.shares) == 1:
            return measure(self.shares[prospect.shares[0]])
        chances: defaultdict[int, Amount] = defaultdict(int)
        for path, number in zip(*prospect, strict=True):
            chances[number] += chance_of(path)
        return sum(chance * measure(self.shares[number]) for number, chance in chances.items())

    @property
    def seats_with_types(self) -> list[int]:
        return [seat for seat, axis in enumerate(self.grid) if axis.types]

    def seat_table(self, seat: int) -> SeatTable:
        """Utility is asked for once for each type and each prospect that the seat can reach."""
        if seat not in self._seat_tables:
            own, axis = self.prospect_numbers[:, seat], self.grid[seat]
            is_reached = np.zeros(len(self.prospects), dtype=bool)
            is_reached[own] = True
            prospects = [self.prospects[number] for number in np.flatnonzero(is_reached)]
            renumbered = (np.cumsum(is_reached, dtype=np.int32) - 1)[own]
            rows = []
            for values in axis.moves[: axis.types]:
                utility = partial(self.mechanism.utility, seat, values)
                rows.append([self.mean(prospect, utility) for prospect in prospects])
            reached = self.by_own_move(seat, renumbered)
            self._seat_tables[seat] = SeatTable(prospects, reached, *as_integers(rows))
        return self._seat_tables[seat]

    @cached_property
    def is_quasilinear(self) -> bool:
        """Whether every seat's utility is the `worth` of its allocation, less its payment."""
        mechanism = self.mechanism
        return not overrides(mechanism, "utility") or all(
            mechanism.utility(seat, values, share)
            == mechanism.worth(seat, values, share.allocation) - (share.payment or 0)
            for seat, axis in enumerate(self.grid)
            for share in map(self.shares.__getitem__, np.unique(self.numbers[:, seat]))
            for values in axis.moves[: axis.types]
        )

    @cached_property
    def reached_allocations(self) -> list[list[Json]]:
        """Some that the rule makes when all take part. Others may need a seat to be out."""
        rows = np.flatnonzero(self.all_truthful[self.row_profiles])
        sample = map(self.allocation, rows[:: len(rows) // 5000 + 1].tolist())
        return list({repr(allocation): allocation for allocation in sample}.values())
