"""Writes a report's tables as CSV and as JSON Lines, a row at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import orjson

from arena.core.data import Json, JsonObject
from arena.core.formats.csv_output import as_text, csv_writer
from arena.experiments.plans.plan import Plan
from arena.experiments.scoring import Scored
from arena.reports.measures import OF_MATCHES, OF_SEATS, Measured, Observations, as_number

COUNTS = ("planned", "finished", "retried", "lost", "scored", "defaulted", "default_moves")

_SEAT = ("match", "seat", "agent")
_OF_SEATS = [name for name in OF_SEATS if name != "default_moves"]

_EXACT_IN_A_SPREADSHEET = 2**53
"""A longer seed is written as hexadecimal text, which no reader rounds."""


def _cell(value: Json) -> Json:
    if isinstance(value, dict | list):
        return orjson.dumps(value).decode()
    if isinstance(value, str):
        return as_text(value.replace("\0", "\ufffd"))
    return int(value) if isinstance(value, bool) else value


class _Table:
    def __init__(self, stem: Path, columns: Sequence[str], closing: ExitStack) -> None:
        self.paths = stem.with_suffix(".csv"), stem.with_suffix(".jsonl")
        for path in self.paths:
            path.touch(mode=0o600)  # like the transcripts, they hold the seats' secrets
        # The byte order mark tells Excel that the file is UTF-8.
        sheet = closing.enter_context(self.paths[0].open("w", encoding="utf-8-sig", newline=""))
        self._lines = closing.enter_context(self.paths[1].open("wb"))
        self._sheet, self._columns = csv_writer(sheet, quote_text=True), columns
        self._sheet.writerow(columns)

    def add(self, *row: Json) -> None:
        self._sheet.writerow(map(_cell, row))
        fields = dict(zip(self._columns, row, strict=True))
        self._lines.write(orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE))


def _values(observations: Observations, names: Sequence[str]) -> list[float | None]:
    return [observations[name].value if name in observations else None for name in names]


class TidyTables:
    """Writes the tables of cells, matches, seats, moves and metrics."""

    def __init__(self, folder: Path, plan: Plan, closing: ExitStack) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._varied = list(dict.fromkeys(name for cell in plan.cells for name in cell.variant))
        setting = ("cell", "mechanism", "condition", *(f"vary_{name}" for name in self._varied))
        seat = (*_SEAT, "persona", "role", "values", "allocation", "payment", "outside_option")
        columns = {
            "cells": (*setting, "agents", "personas", *COUNTS),
            "matches": ("match", *setting, "agents", "repeat", "seed", *OF_MATCHES, "defaults"),
            "seats": (*seat, *_OF_SEATS, "moves", "defaults", "repaired"),
            "moves": (*_SEAT, "turn", "default_reason", "type", "message", "action"),
            "metrics": (*_SEAT, "measure", "index", "value", "weight"),
        }
        self._tables = {
            name: _Table(folder / name, each, closing) for name, each in columns.items()
        }

    @property
    def paths(self) -> list[Path]:
        return [path for table in self._tables.values() for path in table.paths]

    def _setting(
        self, cell: str, mechanism: str, condition: Json, variant: JsonObject
    ) -> list[Json]:
        return [cell, mechanism, condition, *map(variant.get, self._varied)]

    def add_cell(self, cell: JsonObject) -> None:
        setting = self._setting(cell["id"], cell["mechanism"], cell["condition"], cell["variant"])
        self._tables["cells"].add(*setting, *(cell[key] for key in ("agents", "personas", *COUNTS)))

    def add(self, match: Scored, measured: Measured) -> None:
        (cell, repeat, number), report = match.trial, match.report
        seed = number if abs(number) < _EXACT_IN_A_SPREADSHEET else f"{number:#x}"
        self._tables["matches"].add(
            report.match_id,
            *self._setting(cell.id, cell.mechanism, cell.condition, cell.variant),
            *(list(cell.agents), repeat, seed),
            *_values(measured.match, list(OF_MATCHES)),
            sum(seat.defaults for seat in report.seats),
        )
        for name, rows in ("seats", _seats), ("moves", _moves), ("metrics", _metrics):
            for seat, *row in rows(match, measured):
                agent = None if seat is None else report.seats[seat].name
                self._tables[name].add(report.match_id, seat, agent, *row)


def _seats(match: Scored, measured: Measured) -> Iterator[Sequence[Json]]:
    outcome, roles, personas = match.outcome, match.mechanism.roles(), match.trial.cell.personas
    for seat, report in enumerate(match.report.seats):
        yield (
            *(seat, personas[seat], roles and roles[seat], match.values[seat]),
            outcome["allocation"] and outcome["allocation"][seat],
            outcome["payments"] and as_number(outcome["payments"][seat]),
            as_number(outcome["outside_options"][seat]),
            *_values(measured.seats[seat], _OF_SEATS),
            *(report.moves, report.defaults, report.repaired),
        )


def _moves(match: Scored, _: Measured) -> Iterator[Sequence[Json]]:
    """Yield a row for each move. A move that was held back appears where it was revealed."""
    for line in match.lines:
        event, action = line["event"], line.get("opening", {}).get("action")
        if event["type"] == "default":
            yield event["seat"], event["turn"], event["reason"], None, None, None
        elif action is not None and "held" not in event:
            kind, message = action.get("type"), action.get("message")
            yield event["seat"], event["turn"], None, kind, message, action


def _metrics(_: Scored, measured: Measured) -> Iterator[Sequence[Json]]:
    for seat, observations in [(None, measured.match), *enumerate(measured.seats)]:
        for name, observation in observations.items():
            if name not in (OF_MATCHES if seat is None else OF_SEATS):
                yield seat, name, None, observation.value, observation.weight
    for (name, seat), curve in measured.curves.items():
        for index, value in enumerate(curve, name.endswith("_by_round")):
            yield seat, name, index, value, 1
