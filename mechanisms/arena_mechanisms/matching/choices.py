"""Reads ranked lists of names from a spreadsheet, in numbered columns or all in one cell."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import compress

from arena import InputError, Table
from arena.core.errors import quoted, unknown
from arena.core.formats.headings import NAME_WORDS, NOTE_WORDS, mentions
from arena.core.formats.table import CellAddress, SheetRow, folded, label
from arena_mechanisms.matching.orderings import Ranking

EVERYONE_ELSE = "*"
MAX_ENTRIES = 5_000_000
"""In all lists together. A small file could otherwise spell out to more than memory holds."""

_LIST_HEADINGS = ("choices", "ranking", "preferences")
_NOT_CHOICES = (*NOTE_WORDS, *NAME_WORDS, "id", "index", "unnamed")
_SEPARATORS = ";>\n,"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NUMBERED = re.compile(
    r"\b(?:choice|preference|rank)[ .#]{0,2}([0-9]{1,6})\b"
    rf"|\b(?:([0-9]{{1,6}})(?:st|nd|rd|th)?|({'|'.join(_ORDINALS)}))[ .](?:choice|preference)\b"
)


def _number_in(heading: str) -> int | None:
    """Which choice a column holds, as "choice 2" or a form's "Your rooms [2nd choice]" says."""
    if mentions(heading, NOTE_WORDS) and not re.search(r"[\]0-9]$|choice\W*$", heading):
        return None
    if not (found := _NUMBERED.findall(folded(heading))):
        return None
    after, before, word = found[-1]
    return _ORDINALS.index(word) + 1 if word else int(after or before)


class Names:
    """The names that a list may hold, numbered from `first` and found in any letter case."""

    def __init__(self, kind: str, names: Iterable[str], first: int = 0) -> None:
        self.kind, self.names = kind, list(names)
        self.numbers = {folded(name): first + at for at, name in enumerate(self.names)}


class ChoiceColumns:
    """A table's columns of choices."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._entries = 0
        self._whole = table.optional_column(*_LIST_HEADINGS)
        numbered = [
            (number, column)
            for column in table.unread_columns()
            if (number := _number_in(table.header[column])) is not None
        ]
        numbered.sort()
        self._refuse_lost_choices(
            [c for _, c in numbered] if self._whole is None else [self._whole]
        )
        for expected, (number, column) in enumerate(numbered, 1):
            if number != expected or self._whole is not None:
                cause = "choices go in one column, or in columns numbered 1, 2, 3 with none twice"
                raise table.fault(table.rows[0], column, cause)
        if self._whole is None and not numbered:
            raise InputError(
                "no column is headed 'choice 1' or 'choices'; head them so, "
                "or give --column 'choice 1=HEADING' for each"
            )
        self._columns = [column for _, column in numbered] if self._whole is None else [self._whole]
        table.refuse_other_columns(*self._columns)

    def _refuse_lost_choices(self, columns: list[int]) -> None:
        """Refuse a column that seems to hold choices under a misspelt heading."""
        table = self._table
        others = [
            column
            for column in table.unread_columns()
            if column not in columns and table.header[column] and table.filled(column)
        ]
        if not others:
            return
        listed = {*table.filled(table.name_column())}.union(*map(table.filled, columns))
        names = {folded(label(part)) for cell in listed for part in re.split("[;>,]", cell)}
        for column in others:
            heading = table.header[column]
            is_like = get_close_matches(folded(heading), ["choice 1", "1st choice"], cutoff=0.7)
            holds_names = all(folded(label(cell)) in names for cell in table.filled(column))
            if is_like or (holds_names and not mentions(heading, _NOT_CHOICES)):
                cause = "this column is not understood; if it holds choices, head it 'choice N'"
                raise table.refuse_column(column, cause)

    def place(self, row: SheetRow) -> CellAddress:
        return self._table.place(row, self._columns[0])

    def fault(self, row: SheetRow, cause: str) -> InputError:
        return self._table.fault(row, self._columns[0], cause)

    def entries(self, row: SheetRow, names: Names | None = None) -> Iterator[tuple[int, str]]:
        """Each name in the row as it was typed, best first, with its column."""
        if self._whole is not None:
            cell = row.cells[self._whole]
            is_one_name = names is not None and folded(cell) in names.numbers
            marks = "" if is_one_name else _SEPARATORS
            mark = next((mark for mark in marks if mark in cell), None)
            parts = map(str.strip, cell.split(mark) if mark else [cell])
            yield from ((self._whole, label(part)) for part in parts if part)
            return
        filled = compress(self._columns, map(row.cells.__getitem__, self._columns))
        for expected, column in zip(self._columns, filled, strict=False):
            if column != expected:
                raise self._table.fault(row, expected, "this choice is empty, but a later is not")
            yield column, label(row.cells[column])

    def ranking(self, row: SheetRow, names: Names) -> Ranking:
        chosen: dict[int, None] = {}
        is_complete = False
        for column, name in self.entries(row, names):
            number = names.numbers.get(folded(name))
            if is_complete:
                raise self._table.fault(row, column, f"nothing may follow {EVERYONE_ELSE}")
            if name == EVERYONE_ELSE:
                chosen.update(dict.fromkeys(names.numbers.values()))
                is_complete = True
            elif number is None:
                raise self._table.fault(row, column, unknown(names.kind, name, names.names))
            elif number in chosen:
                raise self._table.fault(row, column, f"{quoted(name)} is in this list twice")
            else:
                chosen[number] = None
        self._entries += len(chosen)
        if self._entries > MAX_ENTRIES:
            raise self.fault(row, f"the lists may hold {MAX_ENTRIES:,} names in all")
        return list(chosen)
