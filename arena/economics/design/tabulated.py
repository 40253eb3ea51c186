"""A mechanism that looks its outcome up in a table.

Users' saved files import `Tabulated` from here, and their transcripts replay through it. So its
path, its attributes and its outcomes must never change.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import lcm
from typing import ClassVar

from arena.core.amounts import Amount, read_amount, write_amount
from arena.core.data import Json, JsonObject
from arena.core.direct import Clearing, Direct, Sealed
from arena.core.draws import Draws
from arena.core.errors import InputError
from arena.core.mechanism import Params, Settlement
from arena.economics.design.market import Market, MarketRow, Rows, Setting, Trader

Written = int | str
"""An amount as a transcript holds it."""

_MAX_ROWS_IN_RULES = 100


@dataclass
class _Drawn(Sealed[Written]):
    deal: tuple[int, ...] = ()


class Tabulated(Direct[Params, Written]):
    """An allocation is a seat's chance of trading, and utility is expected over that chance."""

    efficiency_needs_everyone = True  # the table is solved for profiles in which every seat bids

    setting: ClassVar[Setting]
    traders: ClassVar[Sequence[tuple[str, Sequence[Written], Sequence[int]]]]
    """Each seat's role, its possible values in rising order, and their weights."""
    table: ClassVar[Mapping[tuple[Written, ...], tuple[Sequence[Written], Sequence[Written]]]]
    """From the seats' bids to their chances and their payments."""

    def __init__(self, params: Params, seats: int) -> None:
        super().__init__(params, seats)
        self._market, self._rows, self._needs_everyone = self._read_table()

    @classmethod
    @cache
    def _read_table(cls) -> tuple[Market, Rows, bool]:
        traders = [Trader(role, _read(values), weights) for role, values, weights in cls.traders]
        market, rows = Market(cls.setting, traders), {}
        for profile in market.profiles():
            chances, payments = cls.table[cls._bids(profile)]
            rows[profile] = MarketRow(_read(chances), _read(payments))
        # Going on without a seat's payment could leave a deficit wherever another seat is paid.
        pays_out = any(payment < 0 for row in rows.values() for payment in row.payments)
        return market, rows, cls.setting == "trade" or pays_out

    @classmethod
    def _bids(cls, profile: Sequence[int]) -> tuple[Written, ...]:
        return tuple(values[at] for (_, values, _), at in zip(cls.traders, profile, strict=True))

    def rule(self, reports: Sequence[Written | None]) -> Clearing:
        if self._needs_everyone and None in reports:
            return [0] * self.seats, [0] * self.seats
        profile = tuple(
            0 if bid is None else self.reports(seat).index(bid) for seat, bid in enumerate(reports)
        )
        chances, payments = (
            [0 if bid is None else amount for bid, amount in zip(reports, amounts, strict=True)]
            for amounts in self._rows[profile]
        )
        return [write_amount(chance) for chance in chances], payments

    def worth(self, seat: int, values: Written, allocation: Json) -> Amount:
        return self._market.sign(seat) * read_amount(values) * read_amount(allocation)

    def reports(self, seat: int) -> Sequence[Written]:
        return self.traders[seat][1]

    def prior(self, seat: int) -> Sequence[int]:
        return self.traders[seat][2]

    def roles(self) -> Sequence[str]:
        return [trader.role for trader in self._market.traders]

    def allocations(self) -> Iterator[Sequence[Json]]:
        """Yield the certain allocations. No lottery over them has more welfare than the best."""
        for deal in [(), *self._market.deals]:
            yield [int(seat in deal) for seat in range(self.seats)]

    def read_report(self, seat: int, report: Json) -> Written:
        """Read a bid that equals a listed value, so 12.50 and "25/2" are the same bid."""
        bid = write_amount(read_amount(report))
        if bid not in self.reports(seat):
            raise InputError(f"expected one of {_listed(self.reports(seat))}")
        return bid

    def start(self, values: Sequence[Written | None], draws: Draws) -> Sealed[Written]:
        return _Drawn()

    def apply(
        self, state: Sealed[Written], actions: Mapping[int, Written | None], draws: Draws
    ) -> None:
        assert isinstance(state, _Drawn)
        state.reports = list(actions.values())
        allocation, deals = self.rule(state.reports)[0], self._market.deals
        chances = _read(allocation[deal[0]] for deal in deals)
        tickets = lcm(*(chance.denominator for chance in chances))
        weights = [int(chance * tickets) for chance in (*chances, 1 - sum(chances))]
        state.deal = [*deals, ()][draws.public("lottery").weighted(weights)]

    def settle(self, state: Sealed[Written]) -> Settlement:
        assert state.reports is not None
        summary: JsonObject = {}
        if isinstance(state, _Drawn) and self.setting == "trade":
            summary["traded"] = bool(state.deal)
        elif isinstance(state, _Drawn):
            summary["winner"] = state.deal[0] if state.deal else None
        return Settlement(*self.rule(state.reports), summary)

    def rules(self) -> str:
        stakes = (
            "Seat 0 may buy one item from seat 1, whose value is its cost. The buyer gets its "
            "value times the chance of a trade, and the seller loses its cost times that chance"
            if self.setting == "trade"
            else "There is one item. You get your value times your chance of winning it"
        )
        absence = (
            "If any seat stays out, nothing is traded or paid."
            if self._needs_everyone
            else "A seat that stays out gets and pays nothing, and the others are treated as if "
            "it had made its lowest bid."
        )
        return "\n".join(
            [
                f"{super().rules()} A bid is one of your seat's possible values. {stakes}. Your "
                "allocation is that chance. Your payment is then subtracted; a negative one is "
                "paid to you. A public lottery with those chances decides the deal in the "
                f"summary, and changes no payment or utility. {absence}",
                *map(self._prospects, self._market.seats),
                *self._table_in_words(),
            ]
        )

    def _prospects(self, seat: int) -> str:
        chances, payments = zip(*self._market.interim(self._rows, seat), strict=True)
        return (
            f"Seat {seat} has the values {_listed(self.reports(seat))} with the weights "
            f"{_listed(self.prior(seat))}. If the others bid their values, those bids have the "
            f"chances {_listed(map(write_amount, chances))} and pay "
            f"{_listed(map(write_amount, payments))} on average."
        )

    def _table_in_words(self) -> Iterator[str]:
        if len(self.table) <= _MAX_ROWS_IN_RULES:
            for bids, (chances, paid) in self.table.items():
                yield f"Bids {_listed(bids)}: chances {_listed(chances)}; payments {_listed(paid)}."


def _read(amounts: Iterable[Written]) -> list[Amount]:
    return [read_amount(amount) for amount in amounts]


def _listed(amounts: Iterable[Written]) -> str:
    return ", ".join(map(str, amounts))
