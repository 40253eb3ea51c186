"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

_FORMULA_SIGNS = ("=", "+", "-", "@")


def as_text(cell: str) -> str:
    """Escape a cell so that no spreadsheet will run it as a formula."""
    visible = (each for each in cell if each.isprintable() and not each.isspace())
    first = unicodedata.normalize("NFKC", next(visible, ""))
    return f"'{cell}" if first in _FORMULA_SIGNS or cell.startswith(("\t", "\r", "\n")) else cell


def csv_writer(
    file: TextIO, delimiter: str = ",", *, quote_text: bool = False, line_end: str = "\r\n"
) -> Any:
    """Return a `csv.writer`. With `quote_text` it quotes every cell that is not a number."""
    quoting: Any = csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL
    return csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=line_end)


def write_table(rows: Iterable[Sequence[object]], delimiter: str = ",") -> bytes:
    text = io.StringIO()
    csv_writer(text, delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # without a BOM, Excel garbles names
