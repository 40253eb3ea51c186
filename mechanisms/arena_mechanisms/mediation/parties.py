"""What the arena may know of a party, and how a draft fares by the party's true scores."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import Annotated

from pydantic import Field

from arena import InputError, Json, JsonObject, Model, Number, Stream
from arena.economics.bargaining.issues import Agenda
from arena.economics.bargaining.preferences import Preferences
from arena_mechanisms.mediation.comparisons import Draft
from arena_mechanisms.mediation.drafting import MOST_ENUMERATED, Utility, best_of_all, merit

MAX_NEEDS = 20_000


class PartyValues(Model):
    """A party's private values: a brief in words, and perhaps scores."""

    brief: Annotated[str, Field(max_length=MAX_NEEDS)] = ""
    scores: dict[str, Json] | None = None
    reservation: Number = 0


def read_party(agenda: Agenda | None, values: Json) -> Preferences | None:
    """Check a party's values. A party with no scores gives None, since its utility is unknown."""
    party = PartyValues.read(values)
    if party.scores is None:
        if "reservation" in party.model_fields_set:
            raise InputError("a reservation is a score, so it needs `scores`")
        return None
    if agenda is None:
        raise InputError("scores need listed issues; with a mediator, give only a brief")
    return Preferences(agenda, values)


def drawn_party(agenda: Agenda, stream: Stream) -> JsonObject:
    """Draw a party's ranking and weight for each issue. No deal is worth 25% to 50% of its best."""
    scores, best = {}, 0
    for issue in agenda.issues:
        step = stream.integer(10, 100)
        ranked = enumerate(stream.shuffled(range(issue.size)))
        scores[issue.name] = {issue.written(choice): step * rank for choice, rank in ranked}
        best += step * (issue.size - 1)
    return {"scores": scores, "reservation": best * stream.integer(25, 50) // 100}


def as_brief(scores: JsonObject) -> str:
    """A line for each issue, as `issue: best > next > worst`."""
    ranked = {name: sorted(row, key=row.__getitem__, reverse=True) for name, row in scores.items()}
    return "\n".join(f"{name}: {' > '.join(options)}" for name, options in ranked.items())


def _true_utility(party: Preferences) -> Utility:
    no_deal = Fraction(party.reservation * party.scale)
    weights = [
        [party.issue_points(number, choice) * no_deal.denominator for choice in range(issue.size)]
        for number, issue in enumerate(party.agenda.issues)
    ]
    return Utility(weights, no_deal.numerator)


def judge_draft(draft: Draft | None, parties: Sequence[Preferences | None]) -> JsonObject:
    measures: JsonObject = {"draft_is_rational": None, "nash_ratio": None}
    utilities = [_true_utility(party) for party in parties if party]
    if len(utilities) < len(parties):
        return measures
    gains = [0] if draft is None else [utility.gain(draft) for utility in utilities]
    if draft is not None:
        measures["draft_is_rational"] = min(gains) >= 0
    sizes = [len(row) for row in utilities[0].weights]
    if prod(sizes) <= MOST_ENUMERATED:
        best = best_of_all(sizes, utilities)
        if (most := merit([utility.gain(best) for utility in utilities])) > 0:
            measures["nash_ratio"] = round(Fraction(max(merit(gains), 0), most), 6)
    return measures
