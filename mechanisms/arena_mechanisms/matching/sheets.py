"""The spreadsheet layouts of the matching mechanisms. Each has one row to a name."""

import re
from typing import NamedTuple

from arena import Case, JsonObject, Table
from arena.core.errors import quoted
from arena.core.formats.headings import SIDE_HEADINGS
from arena.core.formats.table import SheetRow, folded, label, means_nothing
from arena_mechanisms.matching.choices import EVERYONE_ELSE, ChoiceColumns, Names
from arena_mechanisms.matching.ranked import MAX_OPTIONS, MAX_SEATS

_CAPACITY_HEADINGS = ("capacity", "places", "seats", "quota")
_PROPOSING = ("proposer", "student", "pupil", "applicant", "resident", "person")
_RECEIVING = ("receiver", "school", "college", "hospital", "item")
_SEVERAL = re.compile(r"[|/;>]")

Rows = dict[str, SheetRow]


class Side(NamedTuple):
    """One side of a market in a spreadsheet: its label, and its rows by name."""

    label: str
    rows: Rows

    def names(self, first: int = 0) -> Names:
        return Names(self.label, self.rows, first)


def _named_rows(table: Table) -> Rows:
    return {name: row for name, (row,) in table.rows_by_name().items()}


def _whole_number(table: Table, row: SheetRow, column: int) -> int:
    cell = label(row.cells[column])
    if not (cell.isascii() and cell.isdigit() and len(cell) < 10 and int(cell) <= MAX_SEATS):
        raise table.fault(row, column, f"expected a whole number from 0 to {MAX_SEATS}")
    return int(cell)


def _sides(table: Table, column: int, capacity: int | None = None) -> tuple[Side, Side]:
    """Who proposes and who receives: by their labels, else by capacities, else the first row's."""
    sides: dict[str, Side] = {}
    for name, row in _named_rows(table).items():
        side = folded(row.cells[column])
        if not side:
            raise table.fault(row, column, "the side is missing")
        if side not in sides and len(sides) == 2:
            raise table.fault(row, column, f"the two sides are {' and '.join(map(quoted, sides))}")
        sides.setdefault(side, Side(side, {})).rows[name] = row
    if len(sides) < 2:
        raise table.fault(table.rows[-1], column, "every row is on one side; add the other's rows")

    def receives(side: Side) -> tuple[int, bool]:
        word = side.label.removesuffix("s")
        has_room = capacity is not None and any(row.cells[capacity] for row in side.rows.values())
        return (word in _RECEIVING) - (word in _PROPOSING), has_room

    proposing, receiving = sorted(sides.values(), key=receives)
    return proposing, receiving


def _market(table: Table) -> tuple[Side, Side, ChoiceColumns, list[int] | None]:
    """Both sides, their choices, and the receivers' capacities if any is given."""
    side, capacity = table.column(*SIDE_HEADINGS), table.optional_column(*_CAPACITY_HEADINGS)
    proposing, receiving = _sides(table, side, capacity)
    capacities = None
    if capacity is not None:
        for row in proposing.rows.values():
            if label(row.cells[capacity]) not in ("", "1"):
                cause = f"the side {quoted(proposing.label)} proposes, so it has no capacity"
                raise table.fault(row, capacity, cause)
        if any(row.cells[capacity] for row in receiving.rows.values()):
            capacities = [_whole_number(table, row, capacity) for row in receiving.rows.values()]
    return proposing, receiving, ChoiceColumns(table), capacities


def _case(rows: Rows, choices: ChoiceColumns, names: Names, params: JsonObject) -> Case:
    return Case(
        [choices.ranking(row, names) for row in rows.values()],
        params=params,
        names=list(rows),
        labels=names.names,
        places=[choices.place(row) for row in rows.values()],
    )


def two_sided_case(table: Table) -> Case:
    proposing, receiving, choices, capacities = _market(table)
    proposers, receivers = proposing.names(), receiving.names(first=len(proposing.rows))
    reports = [choices.ranking(row, receivers) for row in proposing.rows.values()]
    for index, row in enumerate(receiving.rows.values()):
        reports.append(choices.ranking(row, proposers))
        if not reports[-1] and (capacities is None or capacities[index]):
            raise choices.fault(
                row,
                f"an empty list accepts nobody; write {EVERYONE_ELSE} for everyone in row order, "
                "or give a capacity of 0",
            )
    rows = proposing.rows | receiving.rows
    return Case(
        reports,
        params={"proposers": len(proposing.rows)}
        | ({"capacities": capacities} if capacities else {}),
        names=list(rows),
        labels=list(rows),
        places=[choices.place(row) for row in rows.values()],
    )


def school_case(table: Table) -> Case:
    students, schools, choices, capacities = _market(table)
    applicants = students.names()
    params = {
        "capacities": capacities or [1] * len(schools.rows),
        "priorities": [choices.ranking(row, applicants) for row in schools.rows.values()],
    }
    return _case(students.rows, choices, schools.names(), params)


def housing_case(table: Table) -> Case:
    """Read a housing market. A house has its owner's name unless a column names it.

    Houses that a seat does not list rank after its own.
    """
    rows, owns = _named_rows(table), table.optional_column("owns", "has", "house")
    if len(rows) > MAX_OPTIONS:
        cause = f"there may be at most {MAX_OPTIONS} owners"
        raise table.fault(table.rows[MAX_OPTIONS], table.name_column(), cause)
    column = table.name_column() if owns is None else owns
    owners: dict[str, SheetRow] = {}
    for row in rows.values():
        if not row.cells[column]:
            raise table.fault(row, column, "the house is missing")
        if (first := owners.setdefault(folded(label(row.cells[column])), row)) is not row:
            raise table.fault(row, column, f"this house is on line {first.line} too")
    houses = Names("house", (label(row.cells[column]) for row in rows.values()))
    case = _case(rows, ChoiceColumns(table), houses, {})
    case.reports = [
        list(dict.fromkeys([*listed, seat, *range(len(rows))]))
        for seat, listed in enumerate(case.reports)
    ]
    return case


def _items_chosen(table: Table, choices: ChoiceColumns) -> Names:
    """Collect the items from the choices, for a table that gives items no rows."""
    names: dict[str, str] = {}
    uses = []
    for row in table.rows:
        for column, name in choices.entries(row):
            if _SEVERAL.search(name) or means_nothing(name):
                cause = (
                    f"{quoted(name)} does not look like one item; leave an unused choice empty, "
                    "or give each item a row, with 'item' in a column headed 'side'"
                )
                raise table.fault(row, column, cause)
            if name != EVERYONE_ELSE:
                names.setdefault(folded(name), name)
                uses.append((row, column, name))
                if len(names) > MAX_OPTIONS:
                    raise table.fault(row, column, f"there may be at most {MAX_OPTIONS} items")
    if not uses:
        raise choices.fault(table.rows[0], "no row names any item")
    table.refuse_typos(uses)
    return Names("item", names.values())


def picking_case(table: Table) -> Case:
    side, order = table.optional_column(*SIDE_HEADINGS), table.optional_column("order", "turn")
    choices = ChoiceColumns(table)
    if side is None:
        rows, items = _named_rows(table), _items_chosen(table, choices)
    else:
        choosers, chosen = _sides(table, side)
        rows, items = choosers.rows, chosen.names()
        for row in chosen.rows.values():
            if any(choices.entries(row)):
                raise choices.fault(row, f"the side {quoted(chosen.label)} makes no choices")
    params: JsonObject = {"items": len(items.names)}
    if order is not None:
        seats: dict[int, int] = {}
        for seat, row in enumerate(rows.values()):
            if seats.setdefault(_whole_number(table, row, order), seat) != seat:
                raise table.fault(row, order, "an earlier row has the same turn")
        params["order"] = [seats[turn] for turn in sorted(seats)]
    return _case(rows, choices, items, params)
