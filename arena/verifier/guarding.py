"""Whether the guard was applied for the seats whose values the arena never knew."""

from collections.abc import Iterator

from arena.core.data import JsonObject
from arena.verifier.facts import MatchFacts, SeatFacts
from arena.verifier.report import Check, Verdict, counted

NAME = "guard"


def judge_guards(facts: MatchFacts, opened: JsonObject) -> Iterator[Check]:
    """One check for each seat that claims the guard itself, or lacks one that was asked for."""
    for file in facts.seats:
        if file.report.guard == "seat":
            yield _judge_claim(file)
        elif file.is_shown and file.report.guard == "nobody" and opened["guard"]:
            detail = (
                f"the match asked for the guard, but nobody applied it for seat {file.seat}: "
                "the arena did not know its values, and its client did not claim to"
            )
            yield file.check(NAME, Verdict.VIOLATED, detail, {"guard": "nobody"})


def _judge_claim(file: SeatFacts) -> Check:
    claim = f"seat {file.seat} says that its own client applied the guard"
    if file.values is None:
        return file.check(NAME, Verdict.NOT_CHECKABLE, f"{claim}, but {file.why_unknown}")
    if file.risky_moves:
        turn, action, risk = file.risky_moves[0]
        detail = f"{claim}, but in turn {turn} it {risk.words}"
        return file.check(NAME, Verdict.VIOLATED, detail, {"turn": turn, "action": action})
    detail = f"{claim}, and it risked no loss in {counted(file.moves_judged, 'move')}"
    if unjudged := file.report.moves - file.moves_judged:
        detail += f"; this copy cannot judge the other {unjudged}"
    return file.check(NAME, Verdict.NO_VIOLATION_FOUND if unjudged else Verdict.HOLDS, detail)
