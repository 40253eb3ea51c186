"""Conditions that a deal must meet, and the search for a deal that meets them all."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, naming
from arena.core.mechanism import AnyMechanism
from arena.economics.bargaining.issues import Choices
from arena.economics.bargaining.terms import Terms

_MOST_STEPS = 150_000


@runtime_checkable
class TakesMandates(Protocol):
    """The members that a mechanism needs, for its seats to be held to mandates."""

    @property
    def named_terms(self) -> Terms:
        """The terms that a limit may name."""

    def terms_bound_by(self, action: JsonObject, accepted: JsonObject | None) -> Json:
        """Return the deal to which an action could bind its seat, or None if it binds to nothing.

        `accepted` is the standing offer, if the action accepts one.
        """

    def declining_action(self) -> JsonObject:
        """Return an action that is always legal, and binds the seat to nothing."""


def taking_mandates(mechanism: AnyMechanism) -> TakesMandates:
    """Return the mechanism, or raise InputError if a mandate cannot be applied to it."""
    if not isinstance(mechanism, TakesMandates):
        raise InputError(
            f"{mechanism.name} takes no mandate; alternating_offers, tender and the sealed "
            "auctions with one bid do"
        )
    return mechanism


class Undecided(Exception):
    """The search for a deal used up its budget."""


class Limits:
    """Conditions such as `Price * Quantity <= 50000`, read against a match's terms."""

    def __init__(self, terms: Terms, written: Sequence[str], places: Sequence[str] = ()) -> None:
        """`places` says where each was written, for messages."""
        self.terms, self.written = terms, written
        self._places = places or [
            f"limit {number + 1} of the mandate" for number in range(len(written))
        ]
        self._conditions = []
        for text, place in zip(written, self._places, strict=True):
            with naming(place):
                self._conditions.append(terms.read(text, "condition"))

    def broken_by(self, choices: Choices) -> list[str]:
        """Return the limits that a deal breaks."""
        amounts = self.terms.of(choices)
        pairs = zip(self.written, self._conditions, strict=True)
        return [text for text, condition in pairs if not condition.ratio(amounts)[0]]

    def breach_in(self, deal: Json) -> str | None:
        """Say which limits a deal breaks, if any. Raise InputError if it is not a deal."""
        choices = self.terms.agenda.choices(deal)
        if not (broken := self.broken_by(choices)):
            return None
        terms = ", ".join(
            f"{name} {value}" for name, value in self.terms.agenda.deal(choices).items()
        )
        return f"{terms} breaks the limit {' and the limit '.join(broken)}"

    def some_deal(self, count: int | None = None) -> Choices | None:
        """Return a deal within the first `count` limits, or None if there is none.

        The search halves the issues' ranges, and drops each part that interval arithmetic rules
        out. It raises Undecided if that takes too long.
        """
        terms, budget = self.terms, _MOST_STEPS
        whole = [range(issue.size) for issue in terms.agenda.issues]
        bounds = [terms.bounds(number, choices) for number, choices in enumerate(whole)]
        waiting = [(whole, bounds, self._conditions[:count])]
        while waiting:
            part, bounds, conditions = waiting.pop()
            budget -= sum(each.steps for each in conditions)
            if budget < 0:
                raise Undecided
            truths = [each.bounds_within(bounds) for each in conditions]
            if (0, 0) in truths:
                continue
            unsure = [each for each, (sure, _) in zip(conditions, truths, strict=True) if not sure]
            if not unsure:
                return [choices[0] for choices in part]
            involved = sorted({n for each in unsure for n in each.issues if len(part[n]) > 1})
            issue = max(involved, key=lambda n: len(part[n]) / len(whole[n]))
            middle = len(part[issue]) // 2
            for half in (part[issue][middle:], part[issue][:middle]):
                halved, narrowed = list(part), list(bounds)
                halved[issue], narrowed[issue] = half, terms.bounds(issue, half)
                waiting.append((halved, narrowed, unsure))
        return None

    def require_some_deal(self) -> None:
        """Raise InputError, naming the limit at fault, if it is proved that no deal meets all."""
        if not self._is_impossible(len(self.written)):
            return
        count = next(n for n in range(1, len(self.written) + 1) if self._is_impossible(n))
        text, place = self.written[count - 1], self._places[count - 1]
        is_alone = Limits(self.terms, [text])._is_impossible(1)
        company = "" if is_alone else " together with the limits before it"
        raise InputError(f"{place}: no deal in this match can meet {text!r}{company}")

    def _is_impossible(self, count: int) -> bool:
        try:
            return self.some_deal(count) is None
        except Undecided:
            return False
