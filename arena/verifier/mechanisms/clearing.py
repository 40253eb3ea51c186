"""Runs a one-shot mechanism on a user's own bids or rankings, and judges the result."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from difflib import get_close_matches

from pydantic import ConfigDict

from arena.core.amounts import MAX_SAFE_INTEGER, Amount, write_amount
from arena.core.data import Json, JsonObject, Model, exact
from arena.core.direct import AnyDirect, Direct
from arena.core.errors import InputError, quoted
from arena.core.formats.table import Case
from arena.core.mechanism import AnyMechanism, Settlement, configure
from arena.economics.incentives.chance import Unsearchable
from arena.economics.incentives.counterexample import as_case, report_noun
from arena.economics.incentives.deviations import Deviation
from arena.economics.incentives.purity import has_own_code
from arena.economics.incentives.sealed_round import SealedRound, overrides, play
from arena.economics.incentives.welfare import audit_finding
from arena.ledger.canonical import canonical
from arena.verifier.counterexample_seeds import seeded_draws
from arena.verifier.incentives import COMPATIBILITY, TOO_LARGE, ProfileSearch
from arena.verifier.rationality import standing
from arena.verifier.report import Check, Verdict


class _CaseFile(Model):
    model_config = ConfigDict(extra="ignore")

    reports: list[Json]
    true_types: list[Json] | None = None
    params: JsonObject | None = None
    names: list[str] | None = None


@dataclass
class _SeededCase(Case):
    """A case that says which draws to use, as a counterexample does."""

    seed: int = 0


_MEANT = {key: key for key in _CaseFile.model_fields} | dict.fromkeys(
    ("values", "true_values", "valuations", "types"), "true_types"
)


def one_shot(kind: type[AnyMechanism]) -> type[AnyDirect]:
    """Return the mechanism if it has one round, or raise InputError."""
    if not issubclass(kind, Direct):
        raise InputError(f"{kind.name} takes several turns, so it can be played but not cleared")
    return kind


def _unquoted(data: Json) -> Json:
    """A whole amount that was written as a string, as decimals may be, is the same amount."""
    if isinstance(data, dict):
        return {key: _unquoted(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_unquoted(value) for value in data]
    return int(data) if isinstance(data, str) and re.fullmatch("[0-9]{1,15}", data) else data


def _refuse_lost_keys(kind: type[AnyDirect], data: JsonObject) -> None:
    """Refuse only keys that look like ours, since a counterexample has keys of its own."""
    for key in sorted(map(str, data.keys() - _CaseFile.model_fields.keys())):
        for alike in get_close_matches(key.casefold(), _MEANT, n=1, cutoff=0.75):
            raise InputError(f"unknown key {quoted(key)}; did you mean {_MEANT[alike]!r}?")
        if key.casefold() in kind.params_type.model_fields:
            raise InputError(f'{quoted(key)} is a parameter, so it belongs inside "params"')


def _reads_as_written(kind: type[AnyDirect], case: Case) -> bool:
    """A user's reports may be text that only looks like an amount, such as the room "101"."""
    with suppress(InputError):
        mechanism = _configured(kind, case, {})
        _read_all(mechanism, case, case.reports, "report")
        if case.true_types is not None:
            _read_all(mechanism, case, case.true_types, "true value")
        return True
    return False


def case_in_json(kind: type[AnyDirect], data: Json) -> Case:
    """Read the bids, and any true values and parameters, from a parsed JSON file."""
    if not isinstance(data, dict) or "reports" not in data:
        raise InputError('expected an object with "reports", and perhaps "params" and "true_types"')
    _refuse_lost_keys(kind, data)
    file = _CaseFile.read(exact({key: data.get(key) for key in _CaseFile.model_fields}))
    canonical(file.names)  # refuses text that could not be written back
    case = Case(file.reports, file.true_types, file.params or {}, file.names)
    if not (has_own_code(kind) and _reads_as_written(kind, case)):
        case = replace(case, reports=_unquoted(case.reports), true_types=_unquoted(case.true_types))
    return _SeededCase(**vars(case), seed=data["seed"]) if type(data.get("seed")) is int else case


def _read_all(mechanism: AnyDirect, case: Case, written: Sequence[Json], what: str) -> list[Json]:
    read, reader = [], mechanism.read_report if what == "report" else mechanism.read_values
    for seat, report in enumerate(written):
        try:
            if report is None and case.reports[seat] is not None:
                raise InputError("it is missing")
            read.append(None if report is None else reader(seat, report))
        except InputError as error:
            place = f"the {report_noun(mechanism) if what == 'report' else what} of seat {seat}"
            if case.places:
                line, _ = spot = case.places[seat]
                place = str(spot) if what == "report" else f"line {line}, the {what}"
            raise InputError(f"{place}: {error}") from None
    return read


@dataclass(repr=False)
class Cleared:
    """The result of running a one-shot mechanism on a user's bids, with the verdicts on it.

    Lists are in seat order. If no true values were given, each bid is taken as true.
    """

    mechanism: AnyDirect
    case: Case
    reports: list[Json]
    settlement: Settlement
    utilities: list[Amount | None]
    ex_post_ir: list[bool | None]
    """None for a seat that stays out and pays all the same, if its values are not known."""
    max_regret: list[Amount | None]
    """None where the search budget did not reach."""
    checks: list[Check]
    seed: int | None
    """The seed that repeats the draws, for a rule that draws."""

    @property
    def allocation(self) -> Sequence[Json]:
        return self.settlement.allocation or ()

    @property
    def payments(self) -> Sequence[Amount] | None:
        return self.settlement.payments

    def to_json(self) -> JsonObject:
        def written(amounts: Sequence[Amount | None]) -> list[Json]:
            return [None if amount is None else write_amount(amount) for amount in amounts]

        case, payments = self.case, self.payments
        return {
            "mechanism": self.mechanism.name,
            "params": as_case(self.mechanism, ())["params"],
            "names": case.names,
            "labels": list(case.labels) or None,
            "values": "reported" if case.true_types is None else "given",
            "allocation": exact(self.allocation),
            "payments": None if payments is None else written(payments),
            "revenue": None if payments is None else write_amount(sum(payments)),
            "utilities": written(self.utilities),
            "ex_post_ir": self.ex_post_ir,
            "max_regret": written(self.max_regret),
            "checks": [check.to_json() for check in self.checks],
        } | ({} if self.seed is None else {"seed": self.seed})

    def __repr__(self) -> str:
        return f"Cleared(allocation={self.allocation!r:.200}, payments={self.payments!r:.200})"


def _configured(kind: type[AnyDirect], case: Case, overrides: JsonObject) -> AnyDirect:
    params, seats = {**case.params, **overrides}, len(case.reports)
    for name in case.required:
        if name not in params:
            raise InputError(f"the file does not say {name}; give it with --param {name}=...")
    if "values" in params:
        raise InputError("give true values as true_types, or in a column, and not as a parameter")
    for name, column in (("true_types", case.true_types), ("names", case.names)):
        if column is not None and len(column) != seats:
            raise InputError(f"there are {seats} reports but {len(column)} {name}")
    fitted = kind.fit(params, [*case.reports, *(case.true_types or ())])
    mechanism = configure(kind, {**fitted, **params}, seats)
    assert isinstance(mechanism, Direct)
    return mechanism


def _regret_check(search: ProfileSearch, found: dict[int, Deviation], values: list[Json]) -> Check:
    if not found:
        reason = "nobody took part" if search.is_affordable else TOO_LARGE
        return Check("regret", Verdict.NOT_CHECKABLE, reason)
    seat = max(found, key=lambda each: found[each].gain)
    overall = found[seat]._replace(
        tried=sum(each.tried for each in found.values()),
        is_exhaustive=all(each.is_exhaustive for each in found.values()),
    )
    if not overall.gain:
        return Check("regret", *search.regret_verdict(overall, "any seat"))
    verdict, words = search.regret_verdict(overall, f"seat {seat}")
    return Check("regret", verdict, words, seat, search.witness(seat, values[seat], overall))


def _judged(
    search: ProfileSearch, values: list[Json], settlement: Settlement
) -> tuple[list[Check], dict[int, Deviation]]:
    """The verdicts on incentives, and each seat's best move where it was searched for."""
    try:
        search.require_result(settlement)
        judged = [seat for seat, own in enumerate(values) if own is not None]
        found = {seat: search.best(seat, values[seat]) for seat in judged if search.is_affordable}
        checks = [_regret_check(search, found, values), search.compatibility()]
        return search.confirmed(checks, settlement), found
    except Unsearchable as reason:
        names = "regret", COMPATIBILITY
        return [Check(name, Verdict.NOT_CHECKABLE, str(reason)) for name in names], {}


def clear_case(
    kind: type[AnyDirect], case: Case, params: JsonObject, seed: int | None = None
) -> Cleared:
    """Run the mechanism on a case, and judge the result.

    A rule that draws uses `seed`, or else the case's own seed, or else a fresh one.
    """
    mechanism = _configured(kind, case, params)
    values = reports = _read_all(mechanism, case, case.reports, "report")
    if case.true_types is not None:
        values = _read_all(mechanism, case, case.true_types, "true value")
    sealed = SealedRound(mechanism)
    if sealed.is_users:  # it might change the reports, which are also the values and the case
        reports = deepcopy(reports)
    if seed is None:
        seed = case.seed if isinstance(case, _SeededCase) else secrets.randbelow(MAX_SAFE_INTEGER)
    draws, unknown = seeded_draws(seed), [None] * mechanism.seats
    search = ProfileSearch(sealed, reports, draws, unknown if case.true_types is None else values)
    if sealed.is_plain and not overrides(mechanism, "read"):
        settlement = sealed.settle(reports, draws)
    else:
        game = play(mechanism, case.true_types or unknown, reports, draws)
        settlement = mechanism.settle(game.state)
    utilities: list[Amount | None] = [None] * mechanism.seats
    is_rational: list[bool | None] = [True] * mechanism.seats
    for seat, seat_values in enumerate(values):
        share = settlement.share(seat)
        if seat_values is not None:
            result = standing(mechanism, seat, seat_values, share)
            utilities[seat], is_rational[seat] = result.utility, not result.loss
        elif (share.payment or 0) > 0:
            is_rational[seat] = None
    checks, found = _judged(search, values, settlement)
    if case.true_types is None and found:
        detail = f"taking each {report_noun(mechanism)} as true, {checks[0].detail}"
        checks[0] = replace(checks[0], detail=detail, values="reported")
    for name, audit in mechanism.audits().items():
        audited = values, settlement.allocation or ()
        if None in values:
            reason = "an audit needs every seat's true values, and some seat stays out"
            checks.append(Check(name, Verdict.NOT_CHECKABLE, reason))
        elif words := audit_finding(audit, *(deepcopy(audited) if sealed.is_users else audited)):
            checks.append(Check(name, Verdict.VIOLATED, words))
        else:
            checks.append(Check(name, Verdict.HOLDS, "the audit found nothing wrong"))
    regrets = [found[seat].gain if seat in found else None for seat in range(mechanism.seats)]
    drawn_with = seed if search.draws_may_matter else None
    return Cleared(
        mechanism, case, reports, settlement, utilities, is_rational, regrets, checks, drawn_with
    )
