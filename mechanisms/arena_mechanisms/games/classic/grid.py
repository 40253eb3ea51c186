"""Reads a payoff matrix from a spreadsheet, with Bob's actions across and Alice's down the side."""

import re
from itertools import islice

from arena import InputError, JsonObject
from arena.core.errors import quoted
from arena.core.formats.rows import DELIMITERS, SheetRow, read_rows
from arena_mechanisms.games.classic.scenario import MAX_ACTIONS

_MAX_ROWS = MAX_ACTIONS + 30

# With no leading zero allowed, 1,000 cannot pass for a pair.
_NUMBER = r"[-+]?(?:0|[1-9][0-9]*)(?:{mark}[0-9]+|/[1-9][0-9]*)?"
_PAIRS = [
    re.compile(rf"[(\[]?\s*({number})\s*{separator}\s*({number})\s*[)\]]?")
    for number, separator in ((_NUMBER.format(mark=r"\."), ","), (_NUMBER.format(mark="[.,]"), ";"))
]
_SPACED_PAIR = re.compile(" ".join([_NUMBER.format(mark="[.,]")] * 2))
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_TRANSPOSED = re.compile(r"\bbob\b.*\balice\b", re.IGNORECASE)
_FORM = 'Alice\'s payoff and Bob\'s, as "3, -1.5" or "3; -1,5"'


def _trimmed(row: SheetRow) -> SheetRow:
    last = max(at for at, cell in enumerate(row.cells) if cell)
    return SheetRow(row.line, [" ".join(cell.split()) for cell in row.cells[: last + 1]])


def _rows(text: str, delimiter: str, strict: bool) -> list[SheetRow]:
    return list(map(_trimmed, islice(read_rows(text, delimiter, strict), _MAX_ROWS)))


def _pair(cell: str) -> list[str] | None:
    cell = cell.replace("\u2212", "-")
    found = next(filter(None, (form.fullmatch(cell) for form in _PAIRS)), None)
    return found and [number.removeprefix("+") for number in found.groups()]


def _has_pair(row: SheetRow) -> bool:
    return any(map(_pair, row.cells[1 : MAX_ACTIONS + 2]))


def _payoffs(row: SheetRow, column: int, has_semicolons: bool) -> list[str]:
    """Read the pair of payoffs in one cell.

    Where semicolons part the payoffs, a comma may be a decimal mark and a point may group.
    """
    cell = row.cells[column] if column < len(row.cells) else ""
    place = f"line {row.line}, column {column + 1}"
    if (pair := _pair(cell)) is None:
        raise InputError(f"{place}: {quoted(cell)} is not {_FORM}")
    if has_semicolons:
        if ";" not in cell:
            raise InputError(f"{place}: {quoted(cell)} needs a semicolon, as other cells have")
        for number in filter(_THOUSANDS.fullmatch, pair):
            whole, decimal = (re.sub("[.,]", mark, number) for mark in ("", "."))
            raise InputError(
                f"{place}: {number} could be {whole} or {decimal}; write {whole} or {decimal}0"
            )
    return [number.replace(",", ".") for number in pair]


def _first_of_body(rows: list[SheetRow]) -> int | None:
    return next((at for at, row in enumerate(rows) if _has_pair(row)), None)


def _fit(rows: list[SheetRow]) -> tuple[bool, int]:
    """Score how well a delimiter splits the rows.

    Under a wrong delimiter "1,2;3,4" still holds a pair, but the header is one cell.
    """
    first = _first_of_body(rows)
    pairs = sum(bool(_pair(cell)) for row in rows for cell in row.cells[: MAX_ACTIONS + 2])
    return bool(first and len(rows[first - 1].cells) > 1), pairs


def _check_row(row: SheetRow, header: SheetRow, left: int) -> None:
    name = row.cells[left]
    if not name or _pair(name):
        raise InputError(f"line {row.line} must begin with the name of an action of Alice's")
    if len(row.cells) > len(header.cells):
        raise InputError(
            f"line {row.line}, column {len(row.cells)}: {quoted(row.cells[-1])} has no action "
            f"of Bob's above it in line {header.line}, which must begin with a corner cell"
        )


def read_grid(text: str) -> JsonObject:
    """Turn CSV text into the parameters of `matrix_game`.

    A title above Bob's actions, and empty rows and columns round the grid, are passed over.
    """
    delimiter = max(DELIMITERS, key=lambda each: _fit(_rows(text, each, strict=False)))
    rows = _rows(text, delimiter, strict=True)
    first = _first_of_body(rows)
    if first is None:
        raise InputError(f"no cell holds {_FORM}; between commas, put quotes round each cell")
    if not first:
        raise InputError(f"line {rows[0].line} has payoffs, but Bob's actions must come above them")
    *titles, header = rows[:first]
    if len(rows) == _MAX_ROWS or len(header.cells) > _MAX_ROWS:
        raise InputError(f"a seat has at most {MAX_ACTIONS} actions")
    body = rows[first:]
    left = min(next(at for at, cell in enumerate(row.cells) if cell) for row in body)
    for row in body:
        _check_row(row, header, left)
    if _TRANSPOSED.search(corner := " ".join(header.cells[: left + 1])):
        raise InputError(
            f"line {header.line} begins with {quoted(corner.strip())}, but Alice's actions must go "
            "down the side and Bob's across the top"
        )
    columns = range(left + 1, len(header.cells))
    is_like_payoffs = any(map(_SPACED_PAIR.fullmatch, header.cells[left + 1 :]))
    for title in titles:
        if is_like_payoffs or sum(map(bool, title.cells[left + 1 :])) >= len(columns):
            raise InputError(
                f"line {title.line} and line {header.line} could both be Bob's actions: "
                f"delete one, or fill line {header.line} with {_FORM}"
            )
    has_semicolons = any(";" in cell for row in body for cell in row.cells[left + 1 :])
    return {
        "actions": [[row.cells[left] for row in body], header.cells[left + 1 :]],
        "payoffs": [[_payoffs(row, column, has_semicolons) for column in columns] for row in body],
    }
