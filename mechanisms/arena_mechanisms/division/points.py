"""Points spread over items: numbering the ways to do it, and reading them from a user's CSV."""

import re
from bisect import bisect_right
from collections import Counter
from math import comb

from arena import Case, InputError, Json, Space, Table
from arena.core.formats.headings import NOTE_HEADINGS
from arena.core.formats.numerals import is_an_amount
from arena.core.formats.table import folded

MAX_POINTS = 10**9

_SUM_HEADING = re.compile(r"(grand |sub)?totals?\b|sum\b", re.IGNORECASE)
_NUMBERING = re.compile(r"|#|\.\.\.1|index|unnamed: 0|(.* )?id")

Points = list[int]


def spreads(points: int, items: int) -> Space[Points]:
    """Every list of `items` integers, none negative, that add up to `points`."""

    def spread_at(index: int) -> Points:
        spread, left = [], points
        for later in range(items - 1, 0, -1):
            kept, index = _kept_for(later, left, index)
            spread.append(left - kept)
            left = kept
        return [*spread, left]

    return Space(comb(points + items - 1, items - 1), spread_at)


def _kept_for(items: int, most: int, index: int) -> tuple[int, int]:
    """The points that spread number `index` keeps for the later items, and its number there."""
    kept = bisect_right(range(most), index, key=lambda points: comb(points + items, items))
    return kept, index - comb(kept + items - 1, items)


def read_points(values: Json, items: int) -> Points:
    if (
        type(values) is not list
        or len(values) != items
        or not all(type(value) is int and 0 <= value <= MAX_POINTS for value in values)
    ):
        raise InputError(f"expected a list of {items} integers from 0 to {MAX_POINTS:,}")
    return values


def _item_columns(table: Table) -> list[int]:
    """Every column but a form's own, and those that hold only words."""
    columns: dict[str, int] = {}
    for column in table.unread_columns():
        heading, cells = folded(table.header[column]), table.filled(column)
        is_words = cells and not any(map(is_an_amount, cells))
        if not (is_words or heading in NOTE_HEADINGS or _NUMBERING.fullmatch(heading)):
            if _SUM_HEADING.match(heading):
                table.doubt(table.header_row, column, "this looks like a sum; delete the column")
            if columns.setdefault(heading, column) != column:
                raise table.fault(table.rows[0], column, "an earlier column has the same item")
    table.refuse_other_columns(*columns.values())
    return list(columns.values())


def _refuse_column_of_sums(table: Table, items: list[int], spreads: list[Points]) -> None:
    for at, column in enumerate(items if len(items) > 2 else ()):
        if all(2 * spread[at] == sum(spread) for spread in spreads):
            cause = "in each row this is the sum of the others. If it is a total, delete the column"
            table.doubt(table.header_row, column, cause)


def points_case(table: Table) -> Case:
    """Read a table that has a row for each name and a column for each item.

    An empty cell is 0, and a name with an empty row stays out.
    """
    rows = {name: row for name, (row,) in table.rows_by_name().items()}
    name_column, items = table.name_column(), _item_columns(table)
    amounts = table.amounts(*items)
    if not amounts:
        raise table.fault(table.rows[0], name_column, "no points follow; give each item a column")
    reports: list[Points | None] = []
    for row in rows.values():
        spread = []
        for column in items:
            whole, _, part = str(amounts.get((row.line, column), 0)).partition(".")
            if part.strip("0") or int(whole) < 0:
                raise table.fault(row, column, "points are whole numbers, and not negative")
            spread.append(int(whole))
        reports.append(spread if any((row.line, at) in amounts for at in items) else None)
    _refuse_column_of_sums(table, items, list(filter(None, reports)))
    ((points, _),) = Counter(sum(report) for report in reports if report).most_common(1)
    for row, report in zip(rows.values(), reports, strict=True):
        if report and sum(report) != points:
            cause = f"this row's points add up to {sum(report)}, but another's to {points}"
            raise table.fault(row, items[0], cause)
    return Case(
        reports,
        params={"items": len(items), "points": points},
        names=list(rows),
        labels=[table.header[column] for column in items],
        places=[table.place(row, items[0]) for row in rows.values()],
    )
