"""Clearing a user's own reports, and handing the result back as CSV or as a signed transcript."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.client.files import Place, read_capped
from arena.core.amounts import Amount, write_amount, write_decimal
from arena.core.data import exact, read_json
from arena.core.errors import InputError, naming
from arena.core.files import read_text
from arena.core.numerals import Mark
from arena.core.tables import as_text, write_table
from arena.referee.user_code import MechanismSpec, load_mechanism, running_rules_of
from arena.verifier.clearing import Cleared, case_in_csv, case_in_json, clear_case, one_shot

if TYPE_CHECKING:
    from arena.client.match import Match
    from arena.store.store import Store

MAX_FILE_BYTES = 64 * 2**20
_MOST_PLACES = 12
_MAX_NAME = 64
_IS_A_JSON_LIST = re.compile(r"\s*\[.*\]\s*\Z", re.DOTALL)


@dataclass(repr=False)
class Clearance(Cleared):
    """A cleared problem, which remembers how its file was written."""

    delimiter: str = ","
    mark: Mark = "."

    def name(self, seat: int) -> str:
        return self.case.names[seat] if self.case.names else f"seat {seat}"

    def _decimal(self, amount: Amount | None) -> str:
        """Exact, and to as many places as the tick. What no decimal can hold stays a fraction."""
        if amount is None:
            return ""
        fewest = len(str(getattr(self.mechanism.params, "tick", "")).partition(".")[2])
        for places in range(fewest, _MOST_PLACES):
            if (amount * 10**places).denominator == 1:
                return write_decimal(amount, places).replace(".", self.mark)
        return f"'{write_amount(amount)}"  # or a spreadsheet would read 1/3 as a date

    def rows(self) -> Iterator[list[str | int]]:
        """A header, and then the seats in the order of the user's file."""
        payments, places = self.payments, self.case.places
        yield ["name", "allocation", *["payment"] * (payments is not None), "utility", "max_regret"]
        for seat in sorted(range(len(self.reports)), key=lambda s: places[s].line if places else s):
            amounts = [self.utilities[seat], self.max_regret[seat]]
            yield [
                self.name(seat),
                self.mechanism.spell_allocation(seat, self.allocation[seat], self.case.labels),
                *map(self._decimal, amounts if payments is None else [payments[seat], *amounts]),
            ]

    def to_csv(self) -> bytes:
        """With the delimiter and the decimal mark of the file that was read."""
        rows = (
            [*(as_text(cell) if isinstance(cell, str) else cell for cell in row[:2]), *row[2:]]
            for row in self.rows()
        )
        return write_table(rows, self.delimiter)

    def record(self, data: Place | None = None) -> "Match":
        """Enter it in the data folder's log, as a private match among witnessed seats."""
        from arena.store.folder import DataFolder
        from arena.store.store import Store

        with Store(DataFolder(data)) as store:
            return self.record_in(store)

    def record_in(self, store: "Store") -> "Match":
        from arena.experiments.play import on_the_record, stored_match
        from arena.referee.referee import Referee
        from arena.referee.seating import Applicant
        from arena.referee.settings import Settings

        rules, true_types = self.mechanism, self.case.true_types
        if true_types is None and not rules.allows_own_values:
            raise InputError(f"a transcript of {rules.name} needs the true types")
        rules = type(rules)(rules.params.model_copy(update={"values": true_types}), rules.seats)
        referee = Referee.open(
            store.key, store.origin, rules, Settings(own_values=true_types is None, repair=False)
        )
        for seat in range(rules.seats):
            name = "".join(each if each.isprintable() else " " for each in self.name(seat))
            referee.join(Applicant(name.strip()[:_MAX_NAME] or f"seat {seat}", "file", seat))
        with on_the_record(store, referee):
            for seat, report in enumerate(self.case.reports):
                referee.move(seat, 1, {rules.report_key: report})
        return stored_match(store, referee)


def clear_text(
    mechanism: MechanismSpec,
    source: str | Mapping[str, Any],
    params: Mapping[str, Any] | None = None,
    decimal: Mark | None = None,
) -> Clearance:
    """Clear a case that is already in hand: the text of a file, or parsed JSON."""
    kind, table = one_shot(load_mechanism(mechanism)), None
    with running_rules_of(kind):
        if not isinstance(source, str):
            case = case_in_json(kind, dict(source))
        elif source.lstrip().startswith("{") or _IS_A_JSON_LIST.match(source):
            case = case_in_json(kind, read_json(source))
        else:
            case, table = case_in_csv(kind, source, decimal)
        clearance = Clearance(**vars(clear_case(kind, case, exact(params or {}))))
    if table:
        clearance.delimiter, clearance.mark = table.delimiter, table.mark or "."
    return clearance


def clear(
    mechanism: MechanismSpec,
    reports: Place | Mapping[str, Any],
    *,
    params: Mapping[str, Any] | None = None,
    decimal: Mark | None = None,
) -> Clearance:
    """Run a one-shot mechanism on a JSON or CSV file, or on a dict with "reports" in it."""
    kind = one_shot(load_mechanism(mechanism))
    if not isinstance(reports, str | Path):
        return clear_text(kind, reports, params)
    with naming(reports):
        return clear_text(
            kind, read_text(read_capped(Path(reports), MAX_FILE_BYTES)), params, decimal
        )
