"""A scripted party and mediator for `mediation`."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from arena import Amount, Json, JsonObject, Turn
from arena.core.agent import plays
from arena.core.personas import happens
from arena.economics.bargaining.issues import Agenda
from arena.economics.bargaining.preferences import Preferences
from arena_mechanisms.mediation.comparisons import ANSWERS

Chance = Annotated[float, Field(ge=0, le=1)]
Gain = Callable[[JsonObject], Amount]
"""What a draft is worth above no deal."""


def _rankings(texts: Iterable[str]) -> dict[str, list[str]]:
    """The issues in lines such as `rent: 900 > 950 > 1000`. Other lines are passed over."""
    issues: dict[str, list[str]] = {}
    for line in "\n".join(texts).splitlines():
        name, _, ranking = map(str.strip, line.partition(":"))
        options = [option.strip() for option in ranking.split(">")]
        if name and len(options) > 1 and all(options):
            issues[name] = list(dict.fromkeys([*issues.get(name, ()), *options]))
    return issues


def _gain_by_rank(ranked: dict[str, list[str]], deal: JsonObject) -> Amount:
    """Each issue counts from 1 for its best option to 0 for one unlisted. No deal counts 1/2."""
    gain = -Fraction(len(ranked), 2)
    for name, options in ranked.items():
        if (option := str(deal.get(name))) in options:
            gain += 1 - Fraction(options.index(option), len(options))
    return gain


def _gain_of(turn: Turn) -> Gain | None:
    values = turn.values or {}
    if values.get("scores"):
        scores = Preferences(Agenda.from_params(turn.params), values)
        return lambda deal: scores.score(scores.agenda.choices(deal)) - scores.reservation
    ranked = _rankings([values.get("brief", "")])
    return (lambda deal: _gain_by_rank(ranked, deal)) if ranked else None


def _answer(gain: Gain, question: dict[str, Json]) -> str:
    a, b = (0 if question[side] == "no deal" else gain(question[side]) for side in "ab")
    return "a" if a > b else "b" if b > a else "same"


def _mediate(turn: Turn) -> JsonObject:
    if turn.view["phase"] == "sign":
        return {"type": "offer", "deal": turn.view["draft"]}
    # In the order stated, they would show everyone the first party's ranking.
    stated = sorted(_rankings(turn.view["needs"]).items())
    issues = [{"name": name, "options": sorted(options)} for name, options in stated]
    if issues and not turn.attempt:
        return {"type": "draw_up", "issues": issues}
    return {"type": "pass"}


@plays("mediation")
def comparer(turn: Turn, noise: Chance = 0) -> JsonObject:
    """Answers by its scores or ranked brief, and signs a draft that is no worse than no deal."""
    view = turn.view
    if view["role"] == "mediator":
        return _mediate(turn)
    if view["phase"] == "needs":
        return {"type": "state", "needs": (turn.values or {}).get("brief", "")}
    gain = _gain_of(turn)
    if view["phase"] == "compare":
        if gain is None:
            return {"type": "pass"}
        chance, slip = turn.chance(), Fraction(str(noise))
        prefer = [
            chance.choice(ANSWERS[:2]) if happens(slip, chance) else _answer(gain, question)
            for question in view["questions"]
        ]
        return {"type": "compare", "prefer": prefer}
    if gain is None or gain(view["draft"]) < 0:
        return {"type": "reject"}
    if view["standing_offer"]:
        return {"type": "accept", "offer": view["standing_offer"]["offer"]}
    return {"type": "offer", "deal": view["draft"]}
