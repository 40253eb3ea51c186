"""Ranked lists of names in a user's CSV: in numbered columns, or all in one cell."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress

from arena.core.errors import InputError, quoted, unknown
from arena.core.tables import NOTE_HEADINGS, Place, Row, Table, folded
from arena_mechanisms.matching.orderings import Ranking

EVERYONE_ELSE = "*"
MAX_ENTRIES = 5_000_000
"""In all lists together. A small file could otherwise spell out to more than memory holds."""

_LIST_HEADINGS = ("choices", "ranking", "preferences")
_SEPARATORS = ";>\n,"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NUMBERED = re.compile(
    r"(?:choice|preference|rank) ?#?([0-9]{1,6})|([0-9]{1,6})(?:st|nd|rd|th)? choice"
)


def _number_in(heading: str) -> int | None:
    heading = folded(heading).rstrip(":")
    word, _, rest = heading.partition(" ")
    if word in _ORDINALS and rest == "choice":
        return _ORDINALS.index(word) + 1
    found = _NUMBERED.fullmatch(heading)
    return int(found[1] or found[2]) if found else None


class Names:
    """The names that a list may hold, numbered from `first` and found in any letter case."""

    def __init__(self, kind: str, names: Iterable[str], first: int = 0) -> None:
        self.kind, self.names = kind, list(names)
        self.numbers = {folded(name): first + at for at, name in enumerate(self.names)}


class Choices:
    """A table's columns of choices. A column that nobody reads is refused: it may be a typo."""

    def __init__(self, table: Table, *others: int | None) -> None:
        self._table = table
        self._entries = 0
        self._whole = table.optional_column(*_LIST_HEADINGS)
        known = {table.name_column(), self._whole, *others}
        numbered = []
        for column, heading in enumerate(table.header):
            if column in known or not heading or folded(heading) in NOTE_HEADINGS:
                continue
            if (number := _number_in(heading)) is not None:
                numbered.append((number, column))
            elif row := next((row for row in table.rows if row.cells[column]), None):
                cause = "this column is not understood; head it as 'choice 1' is, or 'notes'"
                raise table.fault(row, column, cause)
        numbered.sort()
        for expected, (number, column) in enumerate(numbered, 1):
            if number != expected or self._whole is not None:
                cause = "choices go in one column, or in columns numbered 1, 2, 3 with none twice"
                raise table.fault(table.rows[0], column, cause)
        if self._whole is None and not numbered:
            raise InputError("no column is headed 'choice 1' or 'choices'")
        self._columns = [column for _, column in numbered] if self._whole is None else [self._whole]

    def place(self, row: Row) -> Place:
        return self._table.place(row, self._columns[0])

    def fault(self, row: Row, cause: str) -> InputError:
        return self._table.fault(row, self._columns[0], cause)

    def entries(self, row: Row, names: Names | None = None) -> Iterator[tuple[int, str]]:
        """Each name in the row as it was typed, best first, with its column."""
        if self._whole is not None:
            cell = row.cells[self._whole]
            is_one_name = names is not None and folded(cell) in names.numbers
            marks = "" if is_one_name else _SEPARATORS
            mark = next((mark for mark in marks if mark in cell), None)
            parts = map(str.strip, cell.split(mark) if mark else [cell])
            yield from ((self._whole, part) for part in parts if part)
            return
        filled = compress(self._columns, map(row.cells.__getitem__, self._columns))
        for expected, column in zip(self._columns, filled, strict=False):
            if column != expected:
                raise self._table.fault(row, expected, "this choice is empty, but a later is not")
            yield column, row.cells[column]

    def ranking(self, row: Row, names: Names) -> Ranking:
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
