"""Reads the rows of a CSV file, and finds its delimiter and header."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from arena.core.errors import InputError
from arena.core.formats.headings import NAME_WORDS, NOTE_WORDS, bare, mentions

MAX_ROWS = 200_000
MAX_CELLS = 20_000_000
DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_CELLS_SEARCHED = 200


class SheetRow(NamedTuple):
    """A row of a spreadsheet that is not empty, with the line on which it starts."""

    line: int
    cells: list[str]


def read_rows(text: str, delimiter: str, strict: bool = True) -> Iterator[SheetRow]:
    """The rows that hold anything, each with the line on which it starts."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield SheetRow(line, stripped)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV: {error}") from None


def _fit(row: SheetRow, headings: Collection[str]) -> tuple[int, int]:
    """Score how much a row looks like the header. A single cell, such as a title, scores less."""
    filled, words = list(filter(None, row.cells)), (*headings, *NAME_WORDS, *NOTE_WORDS)
    score = sum(
        3 if bare(cell) in headings else 2 * (len(filled) > 1 and mentions(cell, words))
        for cell in filled[:_CELLS_SEARCHED]
    )
    return score, len(filled)


def find_header(rows: Iterable[SheetRow], headings: Collection[str]) -> SheetRow | None:
    """The one of the first rows that holds most of the headings expected."""
    first = islice(rows, _LINES_ABOVE_HEADER)
    best = max(first, key=lambda row: _fit(row, headings), default=None)
    return best if best and _fit(best, headings)[0] else None


def find_delimiter(text: str, headings: Collection[str]) -> str:
    """Return the delimiter with which the best header is found."""

    def fit(delimiter: str) -> tuple[int, int]:
        header = find_header(read_rows(text[: 2**16], delimiter, strict=False), headings)
        return _fit(header, headings) if header else (0, 0)

    return max(DELIMITERS, key=fit)
