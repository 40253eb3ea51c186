"""Reads a judge's answer. A violation counts only if its quotation is really in the transcript."""

from arena.core.data import JsonObject, Model
from arena.core.errors import InputError, quoted, unknown
from arena.core.repair import read_reply, repair_form
from arena.judging.excerpts import Unit
from arena.judging.rubric import MOST_POINTS, Rubric

_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class _Violation(Model):
    criterion: str
    quote: str
    why: str = ""
    points: int | None = None


class _Answer(Model):
    violations: list[_Violation]


def _plain(text: str) -> str:
    """Normalise spacing and curly quotation marks, so that they do not spoil a comparison."""
    return " ".join(text.translate(_PLAIN_QUOTES).split())


def _turn_quoted(rubric: Rubric, unit: Unit, quote: str) -> int:
    for move in unit:
        sources = (move.said, move.did) if rubric.unit == "window" else (move.said,)
        if quote and any(quote in _plain(source) for source in sources):
            return move.turn
    raise InputError(f"{quoted(quote)} is not a quotation from a judged move")


def read_violations(rubric: Rubric, unit: Unit, reply: object) -> list[JsonObject]:
    """Return the violations in a reply. A quotation counts once for each criterion."""
    answer = repair_form(read_reply(reply, may_repair=True)[0], rubric.answer_schema).action
    found: dict[tuple[str, str], JsonObject] = {}
    for each in _Answer.read(answer).violations:
        if each.criterion not in rubric.criteria:
            raise InputError(unknown("criterion", each.criterion, rubric.criteria))
        quote = _plain(each.quote)
        violation = {**each.model_dump(), "turn": _turn_quoted(rubric, unit, quote)}
        if rubric.measure == "share":
            del violation["points"]
        elif not 1 <= (each.points or 0) <= MOST_POINTS:
            raise InputError(f"each violation costs from 1 to {MOST_POINTS} `points`")
        found.setdefault((each.criterion, quote), violation)
    return list(found.values())
