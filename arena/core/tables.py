"""CSV as spreadsheets save it. What cannot be read one way only is refused, by line and column."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, quoted
from arena.core.numerals import Mark, read_numeral

NAME_HEADERS = (
    *("name", "bidder", "bidder name", "agent", "participant", "trader"),
    *("student", "person", "company", "player"),
)
NOTE_HEADINGS = ("note", "notes", "comment", "comments", "email", "timestamp", "date", "time")
MAX_ROWS = 200_000
MAX_CELLS = 20_000_000

DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_FORMULA_SIGNS = ("=", "+", "-", "@")
_TOTALS = re.compile(r"((grand |sub)?totals?|sum|average)($|[:(]| \(| (of|bids?|amounts?)\b)")


@dataclass
class Case:
    """One problem for a one-shot mechanism. Lists are in seat order."""

    reports: list[Json]
    true_types: list[Json] | None = None
    params: JsonObject = field(default_factory=dict)
    names: list[str] | None = None
    labels: Sequence[str] = ()
    """The names of the things that an allocation numbers: items, schools or partners."""
    places: list["Place"] | None = None
    """Where each seat's report stands in the user's file."""
    required: Sequence[str] = ()
    """Parameters that the user must give, since a default would be a guess."""


class Place(NamedTuple):
    line: int
    column: str

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}"


class Row(NamedTuple):
    line: int
    cells: list[str]


def folded(text: str) -> str:
    """Text with its letter case, spacing and underscores taken out of account."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())


def _heading(text: str) -> str:
    """A column's heading, without a unit such as "(EUR)"."""
    return folded(re.sub(r"[(\[][^(\[]*[)\]]\s*$|:\s*$", "", text))


def read_rows(text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold anything, each with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(line, stripped)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV: {error}") from None


def _find_header(text: str, headings: Collection[str]) -> tuple[str, Row]:
    """The row that holds most of the headings expected, and the delimiter that shows it."""
    candidates = [
        (sum(_heading(cell) in headings for cell in row.cells), delimiter, row)
        for delimiter in DELIMITERS
        for row in islice(read_rows(text[: 2**16], delimiter, strict=False), _LINES_ABOVE_HEADER)
    ]
    found, delimiter, row = max(
        candidates,
        key=lambda each: (each[0], sum(map(bool, each[2].cells))),
        default=(0, "", Row(0, [])),
    )
    if not found:
        examples = ", ".join(islice(headings, 3))
        raise InputError(f"no header row was found; it needs headings such as name, {examples}")
    return delimiter, row


def _words(cell: str) -> set[str]:
    return set(re.findall(r"\w+", folded(cell)))


def _is_an_amount(cell: str) -> bool:
    try:
        read_numeral(cell)
    except InputError:
        return False
    return True


class Table:
    """The rows below a header. Blank rows, a title above and letter case make no difference."""

    def __init__(self, text: str, headings: Collection[str], mark: Mark | None = None) -> None:
        self.delimiter, header = _find_header(text, dict.fromkeys([*headings, *NAME_HEADERS]))
        self.header = header.cells
        self.mark = mark
        """The decimal mark, once the user or some cell has settled it."""
        self._currency = ""
        self._read: set[int] = set()
        below = (row for row in read_rows(text, self.delimiter) if row.line > header.line)
        self.rows = list(islice(below, MAX_ROWS + 1))
        if not 0 < len(self.rows) <= MAX_ROWS:
            raise InputError(f"there must be 1 to {MAX_ROWS:,} rows below the header")
        if len(self.rows) * len(self.header) > MAX_CELLS:
            raise InputError(f"a table has at most {MAX_CELLS:,} cells")
        for row in self.rows:
            row.cells.extend([""] * (len(self.header) - len(row.cells)))
            for index, cell in enumerate(row.cells):
                if cell and not (index < len(self.header) and self.header[index]):
                    hint = "; put quotes round 12,50" if self.delimiter == "," else ""
                    raise self.fault(row, index, f"{quoted(cell)} is under no heading{hint}")
        above = takewhile(lambda row: row.line < header.line, read_rows(text, self.delimiter))
        for row in filter(self._is_like_an_entry, above):
            cause = f"it looks like an entry, but the header is on line {header.line}"
            raise InputError(f"line {row.line}: {cause}; move it below, or delete it")

    def _is_like_an_entry(self, row: Row) -> bool:
        """Whether it has a name, and beside it an amount or words that the entries use."""
        named = self.name_column()
        columns = [
            at
            for at, heading in enumerate(self.header[: len(row.cells)])
            if at != named and row.cells[at] and heading and _heading(heading) not in NOTE_HEADINGS
        ]
        if not (columns and any(row.cells[named : named + 1])):
            return False
        used = _words(" ".join({each.cells[at] for each in self.rows for at in columns}))
        cells = [row.cells[at] for at in columns]
        return any(_is_an_amount(cell) or set() < _words(cell) <= used for cell in cells)

    def place(self, row: Row, column: int) -> Place:
        heading = self.header[column] if column < len(self.header) else ""
        return Place(row.line, f"{column + 1} ({heading[:40]})" if heading else str(column + 1))

    def fault(self, row: Row, column: int, cause: object) -> InputError:
        return InputError(f"{self.place(row, column)}: {cause}")

    def optional_column(self, *headings: str) -> int | None:
        found = [at for at, cell in enumerate(self.header) if _heading(cell) in headings]
        if len(found) > 1:
            one, another = (quoted(self.header[at]) for at in found[:2])
            raise InputError(f"columns {one} and {another} could both be the {headings[0]}")
        if found == [self.name_column()] and headings[0] not in NAME_HEADERS:
            raise InputError("one column must hold names: head it 'name', or put it first")
        self._read.update(found)
        return found[0] if found else None

    def refuse_other_columns(self) -> None:
        """A column that nobody has asked for, such as a quantity, may change what the rest mean."""
        for column in set(range(len(self.header))) - self._read - {self.name_column()}:
            if _heading(self.header[column]) not in NOTE_HEADINGS:
                for row in (row for row in self.rows if row.cells[column]):
                    cause = (
                        "this mechanism has no use for the column; delete it, or head it 'notes'"
                    )
                    raise self.fault(row, column, cause)

    def column(self, *headings: str) -> int:
        found = self.optional_column(*headings)
        if found is None:
            present = ", ".join(filter(None, self.header))[:200]
            raise InputError(f"no column is headed {headings[0]!r}; the headings are: {present}")
        return found

    def name_column(self) -> int:
        """The first that is headed as a name, or else the first of all."""
        headed = [at for at, cell in enumerate(self.header) if cell]
        return next((at for at in headed if _heading(self.header[at]) in NAME_HEADERS), headed[0])

    def rows_by_name(self, one_each: bool = True) -> dict[str, list[Row]]:
        column, by_name = self.name_column(), dict[str, list[Row]]()
        spellings: dict[str, str] = {}
        for row in self.rows:
            name = row.cells[column]
            if not name.strip("`-"):
                raise self.fault(row, column, "the name is missing")
            if _TOTALS.match(folded(name)):
                raise self.fault(row, column, f"{quoted(name)} looks like a sum; delete that row")
            rows = by_name.setdefault(spellings.setdefault(folded(name), name), [])
            if rows and one_each:
                raise self.fault(row, column, f"{quoted(name)} is on line {rows[0].line} too")
            rows.append(row)
        return by_name

    def amounts(self, *columns: int) -> dict[tuple[int, int], int | str]:
        """The amounts in these columns, by line and column. Empty cells are left out."""
        unsettled: list[tuple[Row, int, dict[Mark, str]]] = []
        for row in self.rows:
            for column in columns:
                if row.cells[column]:
                    try:
                        unsettled.append((row, column, self._readings(row.cells[column])))
                    except InputError as error:
                        raise self.fault(row, column, error) from None
        amounts: dict[tuple[int, int], int | str] = {}
        for row, column, readings in unsettled:
            if self.mark is None and len(set(readings.values())) > 1:
                either = " or ".join(readings.values())
                cause = f"{row.cells[column]} could be {either}; say which mark with --decimal"
                raise self.fault(row, column, cause)
            written = readings[self.mark or "."]
            amounts[row.line, column] = written if "." in written else int(written)
        return amounts

    def _readings(self, text: str) -> dict[Mark, str]:
        readings, currency = read_numeral(text)
        self._currency = self._currency or currency
        if currency not in ("", self._currency):
            raise InputError(f"{quoted(text)} is not in {self._currency}, as other amounts are")
        if len(readings) == 1:
            self.mark = self.mark or next(iter(readings))
            if self.mark not in readings:
                raise InputError(f"{quoted(text)} does not use {self.mark!r} as its decimal mark")
        return readings


def as_text(cell: str) -> str:
    """A cell that no spreadsheet will run as a formula."""
    visible = (each for each in cell if each.isprintable() and not each.isspace())
    first = unicodedata.normalize("NFKC", next(visible, ""))
    return f"'{cell}" if first in _FORMULA_SIGNS or cell.startswith(("\t", "\r", "\n")) else cell


def write_table(rows: Iterable[Sequence[object]], delimiter: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # without a BOM, Excel garbles names
