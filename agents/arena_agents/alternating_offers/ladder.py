"""Ranks deals by what they are worth to one seat, in scenarios of any size."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from arena import JsonObject, Turn
from arena.economics.bargaining.formula_preferences import FormulaPreferences, has_formula
from arena.economics.bargaining.issues import Agenda
from arena.economics.bargaining.limits import Limits
from arena.economics.bargaining.preferences import Preferences
from arena.economics.bargaining.shortlist import Shortlist
from arena.economics.bargaining.terms import Terms

_MOST_RUNGS = 1024
_MOST_CHOICES = 64


def thinned(items: Sequence[int], most: int) -> Sequence[int]:
    """At most `most` evenly spaced items, with the first and the last among them."""
    if len(items) <= most:
        return items
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]


def _last_worth_having(preferences: Preferences, issue: int) -> Iterator[int]:
    """The amounts past which no deal at all is better than none."""
    table, corners = preferences.tables[issue], preferences.corners[issue]
    from_the_rest = preferences.most - max(map(table.__getitem__, corners))
    needed = preferences.reservation_points - from_the_rest
    for ends in pairwise(corners):
        low, high = sorted(ends, key=table.__getitem__)
        if table[low] < needed <= table[high]:
            spare = (table[high] - needed) * abs(high - low) // (table[high] - table[low])
            yield high + (spare if low > high else -spare)


def considered(preferences: Preferences, issue: int) -> Sequence[int]:
    """Return the choices of an issue that an agent considers.

    These are all its options. For a range they are even steps, the scores' corners, and the last
    amounts that beat no deal.
    """
    size, corners = preferences.agenda.issues[issue].size, preferences.corners[issue]
    if len(corners) == size:
        return corners
    limits = _last_worth_having(preferences, issue)
    return sorted({*thinned(range(size), _MOST_CHOICES), *corners, *limits})


def preferences_of(turn: Turn) -> Preferences | Shortlist:
    if not has_formula(turn.values) and "mandate" not in turn.view:
        return Preferences(Agenda.from_params(turn.params), turn.values)
    terms = Terms.from_params(turn.params)
    limits = Limits(terms, turn.view.get("mandate", ()))
    if not has_formula(turn.values):
        return Shortlist(Preferences(terms.agenda, turn.values), limits)
    own = FormulaPreferences(terms, turn.values)
    return Shortlist(own, limits, own.formula.steps)


def floor_of(preferences: Preferences | Shortlist) -> int:
    """Return the fewest points that the seat would accept."""
    return max(preferences.reservation_points, preferences.worst)


def is_last_word(turn: Turn) -> bool:
    """Whether an offer made now would come too late for everyone to accept."""
    return turn.view["round"] == turn.view["rounds"] and turn.seat > 0


class Ladder:
    """A list of deals, the rungs, from the worst that a seat would accept up to its best.

    It is built issue by issue and thinned on the way, so that the whole outcome space is never
    listed.
    """

    def __init__(self, preferences: Preferences | Shortlist) -> None:
        self._preferences = preferences
        self._agenda = preferences.agenda
        self.best, self.floor = preferences.best, floor_of(preferences)
        self.reservation_points = preferences.reservation_points
        self._offered: tuple[int | None, JsonObject] = None, {}
        self._faced: tuple[JsonObject, int] = {}, 0
        if isinstance(preferences, Preferences):
            self._build_rungs(preferences)

    def _build_rungs(self, preferences: Preferences) -> None:
        # A rung is one integer: its points times `_deals`, plus the number of its deal.
        self._deals = deals = self._agenda.size
        self._places = []
        rungs: Sequence[int] = [0]
        place = 1
        for number, (issue, table) in enumerate(
            zip(self._agenda.issues, preferences.tables, strict=True)
        ):
            steps = [table[at] * deals + at * place for at in considered(preferences, number)]
            rungs = thinned(rungs, _MOST_RUNGS)
            kept = thinned(sorted(steps), _MOST_CHOICES * _MOST_RUNGS // len(rungs))
            rungs = sorted([rung + step for step in kept for rung in rungs])
            self._places.append((issue.name, issue.written, place, issue.size))
            place *= issue.size
        self._rungs = thinned(rungs[bisect_left(rungs, self.floor * deals) :], _MOST_RUNGS)

    def _deal_worth(self, points: int) -> JsonObject:
        """The deal that gives least among those that give `points` or more."""
        if isinstance(self._preferences, Shortlist):
            return self._agenda.deal(self._preferences.least_worth(points))
        rung = self._rungs[bisect_left(self._rungs, points * self._deals)]
        last_rung, deal = self._offered
        if rung != last_rung:
            deal = {}
            for name, written, place, size in self._places:
                deal[name] = written(rung // place % size)
            self._offered = rung, deal
        return deal

    def respond(self, turn: Turn, accept_from: int, offer_from: int) -> JsonObject:
        """Accept an offer that is worth enough, or make one. Never goes below no deal."""
        if self.best < self.floor:
            return {"type": "quit"}
        if standing := turn.view["standing_offer"]:
            deal, worth = self._faced
            if standing["deal"] != deal:  # a seat that holds out repeats itself
                deal = standing["deal"]
                worth = self._preferences.points(self._agenda.choices(deal))
                self._faced = deal, worth
            if worth >= accept_from or (worth >= self.floor and is_last_word(turn)):
                return {"type": "accept", "offer": standing["offer"]}
        return {"type": "offer", "deal": self._deal_worth(offer_from)}


def ladder_of(turn: Turn) -> Ladder:
    memory = turn.seating.memory
    ladder: Ladder | None = memory.get("ladder")
    if ladder is None:
        ladder = memory["ladder"] = Ladder(preferences_of(turn))
    return ladder
