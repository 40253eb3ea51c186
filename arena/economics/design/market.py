"""The market of a design problem: who may trade one item, and the values that each may have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod
from typing import Literal, NamedTuple

from arena.core.amounts import Amount

Setting = Literal["auction", "trade"]

Profile = tuple[int, ...]
"""For each seat, a position in its list of values."""


class MarketRow(NamedTuple):
    """Each seat's chance of trading and its payment, at one profile of bids."""

    chances: Sequence[Amount]
    payments: Sequence[Amount]


Rows = Mapping[Profile, MarketRow]


@dataclass(frozen=True)
class Trader:
    """One seat of a market: its role, its possible values and their weights."""

    role: str
    values: Sequence[Amount]
    """The possible values, in rising order. A seller's values are its costs."""
    weights: Sequence[int]


@dataclass(frozen=True)
class Market:
    """The traders of one item, with independent private values. In a trade, seat 0 buys."""

    setting: Setting
    traders: Sequence[Trader]

    @property
    def seats(self) -> range:
        return range(len(self.traders))

    @property
    def deals(self) -> list[tuple[int, ...]]:
        """The seats that take part in each possible deal. At most one deal is made."""
        return [(0, 1)] if self.setting == "trade" else [(seat,) for seat in self.seats]

    def sign(self, seat: int) -> int:
        return -1 if self.setting == "trade" and seat == 1 else 1

    def worths(self, seat: int) -> list[Amount]:
        """What trading is worth to each type of the seat, before payment."""
        return [self.sign(seat) * value for value in self.traders[seat].values]

    def profiles(self) -> Iterator[Profile]:
        return product(*(range(len(trader.values)) for trader in self.traders))

    def lines(self, seat: int) -> Iterator[list[Profile]]:
        """For each set of the others' bids, yield the profiles that the seat chooses among."""
        reports = range(len(self.traders[seat].values))
        for profile in self.profiles():
            if profile[seat] == 0:
                yield [(*profile[:seat], report, *profile[seat + 1 :]) for report in reports]

    def probability(self, profile: Profile, given: int | None = None) -> Fraction:
        """The chance of a profile, perhaps as the seat `given` sees it, knowing its own value."""
        unknown = [seat for seat in self.seats if seat != given]
        return Fraction(
            prod(self.traders[seat].weights[profile[seat]] for seat in unknown),
            prod(sum(self.traders[seat].weights) for seat in unknown),
        )

    def worths_at(self, profile: Profile) -> list[Amount]:
        return [self.sign(seat) * self.traders[seat].values[at] for seat, at in enumerate(profile)]

    def gains(self, profile: Profile) -> list[Amount]:
        """The welfare that each of `deals` would create."""
        worths = self.worths_at(profile)
        return [sum(worths[seat] for seat in deal) for deal in self.deals]

    def first_best(self, profile: Profile) -> Amount:
        return max([0, *self.gains(profile)])

    def interim(self, rows: Rows, seat: int) -> list[tuple[Amount, Amount]]:
        """Return the chance and payment that each bid can expect, if the others bid truthfully."""
        expected: list[tuple[Amount, Amount]] = [(0, 0)] * len(self.traders[seat].values)
        for line in self.lines(seat):
            weight = self.probability(line[0], given=seat)
            expected = [
                (chance + weight * rows[at].chances[seat], paid + weight * rows[at].payments[seat])
                for (chance, paid), at in zip(expected, line, strict=True)
            ]
        return expected
