"""Reads the sheets of an Excel workbook (.xlsx) as rows of text."""

import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from arena.core.errors import InputError
from arena.core.formats.currencies import signs_in
from arena.core.formats.numerals import NumberCell
from arena.core.formats.rows import MAX_CELLS, MAX_ROWS, SheetRow

MAX_UNZIPPED_BYTES = 64 * 2**20
_MOST_ROWS = 2**20  # as in Excel
_NOT_A_CURRENCY = re.compile(r'\[(?!\$)[^\]]*\]|\[\$|-[0-9A-Za-z-]+\]|[_*].|[\\"]')


def is_a_workbook(content: bytes) -> bool:
    """Whether it is a zip, as .xlsx is, or the container of .xls and of protected workbooks."""
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _text(cell: Any) -> str:
    """Return a cell as text. A number keeps the currency or percent sign that its format shows."""
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else str(cell.value).strip()
    number, shown = Decimal(repr(cell.value)), cell.number_format.partition(";")[0]
    if "%" in shown:
        return f"{(number * 100).normalize():f}%"
    signs = [] if shown == "General" else signs_in(_NOT_A_CURRENCY.sub("", shown))
    return NumberCell(" ".join([f"{number.normalize():f}", *signs[:1]]))


def _sheet_rows(values: Any, formulas: Any) -> Iterator[SheetRow]:
    """Yield a sheet's rows. An uncalculated formula is refused, since it would read as empty."""
    values.reset_dimensions()  # some programs write a wrong size
    formulas.reset_dimensions()
    written, reached, cells = formulas.iter_rows(), 0, 0
    sources: Any = ()
    for line, row in enumerate(values.iter_rows(), 1):
        cells += len(row)
        if line > _MOST_ROWS or cells > MAX_CELLS:
            raise InputError(f"a sheet has at most {MAX_ROWS:,} rows and {MAX_CELLS:,} cells")
        for at, cell in enumerate(row):
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
                while reached < line:
                    sources, reached = next(written), reached + 1
                if sources[at].data_type == "f":
                    raise InputError(
                        f"line {line}, column {at + 1}: this formula has not been calculated; "
                        "open the workbook in a spreadsheet program, and save it again"
                    )
        if any(texts := list(map(_text, row))):
            yield SheetRow(line, texts)


def _read(content: bytes) -> dict[str, list[SheetRow]]:
    from openpyxl import load_workbook

    with ZipFile(BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise InputError(f"a workbook holds at most {MAX_UNZIPPED_BYTES // 2**20} MiB unzipped")
    values, formulas = (
        load_workbook(BytesIO(content), read_only=True, data_only=are_values, keep_links=False)
        for are_values in (True, False)
    )
    return {
        sheet.title: rows
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
        and (rows := list(_sheet_rows(sheet, formulas[sheet.title])))
    }


def read_workbook(content: bytes) -> dict[str, list[SheetRow]]:
    """The rows of each visible sheet that holds anything, by the sheet's name."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
            sheets = _read(content)
    except InputError:
        raise
    except Exception:  # openpyxl raises whatever a damaged file leads it to
        raise InputError(
            "it is not an .xlsx workbook that can be read; save it as .xlsx with no password, "
            "or as CSV"
        ) from None
    if not sheets:
        raise InputError("the workbook is empty")
    return sheets
