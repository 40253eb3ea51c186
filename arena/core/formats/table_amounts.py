"""Reads the amounts in a table's columns, which must share one currency and one decimal mark."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from arena.core.errors import InputError, quoted
from arena.core.formats.currencies import codes_of, signs_in
from arena.core.formats.doubts import SCALE, summary_rows
from arena.core.formats.headings import (
    HARMLESS_NUMBER_WORDS,
    QUANTITY_HEADINGS,
    SIDE_HEADINGS,
    bare,
    folded,
    mentions,
    scale_of,
)
from arena.core.formats.numerals import Mark, is_an_amount, read_numeral, without_noise
from arena.core.formats.rows import SheetRow

if TYPE_CHECKING:
    from arena.core.formats.table import Table

Written = dict[tuple[int, int], int | str]
"""Amounts as JSON holds them, by line and column."""

_EMPTY = ("", "NA")  # R writes NA
_AFTER_A_COMMA = re.compile(r"[0-9]{1,3}(?![0-9])")


def _is_one_amount(head: str, tail: str) -> bool:
    return (
        bool(_AFTER_A_COMMA.match(tail)) and head[-1:].isdigit() and is_an_amount(f"{head},{tail}")
    )


class AmountReader:
    """Reads some columns of a table as amounts, and refuses likely mistakes."""

    def __init__(self, table: "Table", columns: Sequence[int]) -> None:
        self._table, self._columns = table, columns
        self._currency = ""
        """The first currency that a cell shows."""
        self._headed: list[tuple[int, str]] = []
        """The currencies that headings name, with their columns."""

    def read(self) -> Written:
        self._check_headings()
        self._check_currency_columns()
        if self._table.delimiter == ",":
            self._refuse_split_amounts()
        amounts = self._amounts()
        self._refuse_summaries(amounts)
        return amounts

    def _check_headings(self) -> None:
        header = self._table.header
        money = [at for at in self._columns if bare(header[at]) not in QUANTITY_HEADINGS]
        self._headed = [(at, signs[0]) for at in money if (signs := signs_in(header[at]))]
        for at, sign in self._headed:
            if not codes_of(sign) & codes_of(self._headed[0][1]):
                raise self._differs(at, self._headed[0][0], "currencies")
        for at in money:
            if scale_of(header[at]) != scale_of(header[money[0]]):
                raise self._differs(at, money[0], "units")

    def _differs(self, column: int, other: int, what: str) -> InputError:
        table = self._table
        pair = " and ".join(quoted(table.header[at]) for at in (other, column))
        cause = f"{pair} are in different {what}; convert one, and head them alike"
        return table.fault(table.header_row, column, cause)

    def _check_currency_columns(self) -> None:
        table = self._table
        for column, heading in enumerate(table.header):
            if column in table.set_aside or column in self._columns:
                continue
            cells = {row.cells[column] for row in table.rows} - {""}
            is_headed = mentions(heading, ("currency", "ccy"))
            if is_headed or (column in table.ignored and all(map(codes_of, cells))):
                for row in table.rows:
                    self._check_currency(row, column, row.cells[column])

    def _check_currency(self, row: SheetRow, column: int, sign: str) -> None:
        """Refuse a second currency. A heading may say what $ is, but $ and US$ in cells differ."""
        if not sign or sign == self._currency:
            return
        codes = codes_of(sign)
        others = [other for _, other in self._headed if not codes & codes_of(other)]
        if self._currency and not (codes and codes == codes_of(self._currency)):
            others.append(self._currency)
        for other in others:
            cause = f"{quoted(row.cells[column])} is not in {other}, as other amounts are"
            raise self._table.fault(row, column, f"{cause}; convert them to one currency")
        self._currency = self._currency or sign

    def _refuse_split_amounts(self) -> None:
        """Refuse an unquoted amount such as 1,200, which CSV splits into two cells."""
        table, run = self._table, list[int]()
        for column in range(len(table.header)):
            if column in self._columns:
                run.append(column)
                continue
            if run and not self._holds_numbers_of_its_own(column):
                for row in (row for row in table.rows if row.cells[column][:1].isdigit()):
                    for at in run if is_an_amount(row.cells[column]) else ():
                        head, tail = row.cells[at : at + 2]
                        if _is_one_amount(head, tail):
                            cause = f"is {head},{tail} one amount? If so, put quotes round it"
                            table.doubt(row, at, cause)
            run = []

    def _holds_numbers_of_its_own(self, column: int) -> bool:
        table = self._table
        may = (
            column not in table.ignored
            or column in table.set_aside
            or mentions(table.header[column], HARMLESS_NUMBER_WORDS)
        )
        return may and all(is_an_amount(row.cells[column]) for row in table.rows)

    def _amounts(self) -> Written:
        table = self._table
        unsettled = [
            (row, column, self._readings(row, column))
            for row in table.rows
            for column in self._columns
            if row.cells[column] not in _EMPTY
        ]
        amounts: Written = {}
        for row, column, readings in unsettled:
            if table.mark is None and readings["."] != readings[","]:
                raise table.fault(
                    row,
                    column,
                    f"{row.cells[column]} could be {' or '.join(readings.values())}; give "
                    f"--decimal . for {readings['.']}, or --decimal , for {readings[',']}",
                )
            written = without_noise(plain := readings[table.mark or "."])
            if written != plain:
                table.note(f"{table.place(row, column)}: {plain} was read as {written}")
            amounts[row.line, column] = written if "." in written else int(written)
        return amounts

    def _readings(self, row: SheetRow, column: int) -> dict[Mark, str]:
        table, text = self._table, row.cells[column]
        try:
            readings, currency = read_numeral(text)
        except InputError as error:
            raise table.fault(row, column, error) from None
        self._check_currency(row, column, currency)
        if len(readings) == 1:
            table.mark = table.mark or next(iter(readings))
            if table.mark not in readings:
                cause = f"{quoted(text)} does not use {table.mark!r} as its decimal mark"
                raise table.fault(row, column, cause)
        return readings

    def _refuse_summaries(self, amounts: Written) -> None:
        """Refuse a row that is a total, of the whole table or of one side of a market."""
        table = self._table
        rows = sorted(table.rows)
        sides: dict[tuple[int, str], list[SheetRow]] = {}
        for at in (at for at, each in enumerate(table.header) if bare(each) in SIDE_HEADINGS):
            for row in rows:
                sides.setdefault((at, folded(row.cells[at])), []).append(row)
        numbers = {written: int(Decimal(written) * SCALE) for written in set(amounts.values())}
        for group in (rows, *sides.values()):
            cells = [
                [numbers.get(amounts.get((row.line, at), 0), 0) for at in self._columns]
                for row in group
            ]
            for position, what in summary_rows(cells, is_whole=group is rows):
                row, named = group[position], table.name_column()
                cause = f"{quoted(row.cells[named])} holds {what}. If it is a total, delete the row"
                table.doubt(row, named, cause)
