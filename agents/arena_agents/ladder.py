"""Deals ranked by what they are worth to one seat, for scenarios of any size."""

from bisect import bisect_left
from collections.abc import Sequence
from math import prod

from arena.core.agent import Turn
from arena.core.data import JsonObject
from arena.economics.issues import Agenda
from arena.economics.preferences import Preferences

_MOST_RUNGS = 1024
_MOST_CHOICES = 64


def _thinned(items: Sequence[int], most: int) -> Sequence[int]:
    """At most `most` evenly spaced items, with the first and the last among them."""
    if len(items) <= most:
        return items
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]


class Ladder:
    """Built issue by issue, and thinned on the way, so that no outcome space is enumerated."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self._agenda = preferences.agenda
        # A rung is one integer: its points times `_deals`, plus the number of its deal.
        self._deals = prod(issue.size for issue in self._agenda.issues)
        rungs: Sequence[int] = [0]
        place = 1
        for number, issue in enumerate(self._agenda.issues):
            choices = {*_thinned(range(issue.size), _MOST_CHOICES), *preferences.corners[number]}
            steps = sorted(
                preferences.issue_points(number, choice) * self._deals + choice * place
                for choice in choices
            )
            steps = list(_thinned(steps, _MOST_CHOICES))
            rungs = _thinned(sorted([rung + step for step in steps for rung in rungs]), _MOST_RUNGS)
            place *= issue.size
        self._rungs = rungs
        self.best = rungs[-1] // self._deals
        self.floor = max(preferences.reservation_points, rungs[0] // self._deals)
        """The fewest points worth having."""

    def _deal_worth(self, points: int) -> JsonObject:
        """The deal that gives least among those that give `points` or more."""
        number = self._rungs[bisect_left(self._rungs, points * self._deals)] % self._deals
        choices = []
        for issue in self._agenda.issues:
            number, choice = divmod(number, issue.size)
            choices.append(choice)
        return self._agenda.deal(choices)

    def respond(self, turn: Turn, accept_from: int, offer_from: int) -> JsonObject:
        """Accept an offer that is worth enough, or make one. Never goes below no deal."""
        if self.best < self.floor:
            return {"type": "quit"}
        view = turn.view
        if standing := view["standing_offer"]:
            is_last_word = view["round"] == view["rounds"] and turn.seat == turn.seats - 1
            worth = self._preferences.points(self._agenda.choices(standing["deal"]))
            if worth >= (self.floor if is_last_word else accept_from):
                return {"type": "accept", "offer": standing["offer"]}
        return {"type": "offer", "deal": self._deal_worth(offer_from)}


def ladder_of(turn: Turn) -> Ladder:
    ladder: Ladder | None = turn.memory.get("ladder")
    if ladder is None:
        preferences = Preferences(Agenda.from_params(turn.params), turn.values)
        ladder = turn.memory["ladder"] = Ladder(preferences)
    return ladder
