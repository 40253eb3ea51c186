"""Moves, outcomes and verdicts, in words."""

import json

from rich.text import Text

from arena.cli.output import say, show_table, styled
from arena.core.amounts import read_amount, show_amount
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError
from arena.verifier.report import Check, Report, SeatReport, Status, Verdict

EXIT_CODES = {Status.VALID: 0, Status.INVALID: 1, Status.UNREADABLE: 2, Status.INCOMPLETE: 3}

_MOST_LISTED = 12

_STYLES: dict[str, str] = {
    Status.VALID: "bold green",
    Status.INVALID: "bold red",
    Status.UNREADABLE: "bold red",
    Status.INCOMPLETE: "bold yellow",
    Verdict.HOLDS: "green",
    Verdict.VIOLATED: "red",
    Verdict.NO_VIOLATION_FOUND: "cyan",
    Verdict.NOT_CHECKABLE: "yellow",
}


def coloured(word: Status | Verdict) -> Text:
    return styled(word.value, _STYLES[word])


def in_words(value: Json) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {in_words(item)}" for key, item in value.items())
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _measure(value: Json) -> str:
    """As `in_words`, with exact fractions as decimals."""
    if isinstance(value, list):
        shown = [_measure(item) for item in value[:_MOST_LISTED]]
        more = [f"and {len(value) - len(shown):,} more"] * (len(value) > len(shown))
        return f"[{'; '.join(shown + more)}]"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_measure(item)}" for key, item in value.items())
    try:
        return show_amount(read_amount(value))
    except InputError:
        return in_words(value)


def action_in_words(action: JsonObject) -> str:
    kind, message = action.get("type", ""), action.get("message")
    parts = [
        in_words(value) if isinstance(value, dict) else f"{key} {in_words(value)}"
        for key, value in action.items()
        if key not in ("type", "message")
    ]
    did = f"{in_words(kind)} {', '.join(parts)}".strip()
    said = f"says {json.dumps(message, ensure_ascii=False)}" if message else ""
    return "; ".join(filter(None, (did, said))) or "says nothing"


def _amount(written: Json) -> str:
    try:
        return show_amount(read_amount(written))
    except ValueError:
        return "unknown"


def _conduct(seat: SeatReport) -> str:
    notes = [f"{'signed' if seat.signed else 'witnessed'} ({seat.via})"]
    if seat.held_back:
        notes.append(f"{seat.held_back} held back")
    if seat.guard != "nobody":
        notes.append(
            "guarded by the arena" if seat.guard == "arena" else "guarded, by its own word"
        )
    elif seat.values in ("committed", "reported"):
        notes.append("not guarded")
    if seat.defaults:
        notes.append(f"{seat.defaults} by default")
    counts = {"repaired": seat.repaired, "read from prose": seat.extracted}
    counts |= {f"failed on {kind}": count for kind, count in seat.failures.items()}
    notes += [f"{count} {what}" for what, count in counts.items() if count]
    return ", ".join(notes)


def show_seats(report: Report) -> None:
    outcome = dict(report.outcome or {})
    if any(seat.utility is not None for seat in report.seats):
        outcome["utilities"] = [seat.utility for seat in report.seats]
    shown = {
        title: [spell(cell) for cell in outcome[key]]
        for title, key, spell in (
            ("Gets", "allocation", in_words),
            ("Pays", "payments", _amount),
            ("Utility", "utilities", _amount),
        )
        if len(outcome.get(key) or ()) == len(report.seats)
    }
    rows = [
        (seat.seat, seat.name, _conduct(seat), seat.values, *(c[row] for c in shown.values()))
        for row, seat in enumerate(report.seats)
    ]
    show_table(("Seat", "Name", "Moves", "Values", *shown), rows)
    for part, spell in (("summary", in_words), ("metrics", _measure)):
        for key, value in (outcome.get(part) or {}).items():
            say(styled(f"{key}:", "bold"), spell(value))
    if report.copy_of is not None:
        say(f"This is seat {report.copy_of}'s copy of a private match.")
    if report.aborted:
        say(styled("aborted:", "bold red"), report.aborted)


def show_checks(checks: list[Check]) -> None:
    rows = [(check.name, coloured(check.verdict), check.detail) for check in checks]
    show_table(("Check", "Verdict", "Detail"), rows)


def show_status(label: object, report: Report, note: str = "") -> None:
    notes = [report.cause, note, "aborted" if report.aborted else None]
    say(coloured(report.status), label, *(f"({note})" for note in notes if note))


def show_findings(report: Report) -> None:
    for finding in report.findings:
        say("   ", styled(f"{finding.name}:", "red"), finding.detail)
