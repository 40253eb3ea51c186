"""A bargaining agent put together from an offering, an acceptance and an opponent-model part."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from arena import JsonObject, Turn
from arena.economics.bargaining.issues import Choices
from arena.economics.bargaining.shortlist import Shortlist
from arena_agents.alternating_offers.ladder import (
    considered,
    floor_of,
    is_last_word,
    preferences_of,
)

if TYPE_CHECKING:
    from arena_agents.alternating_offers.opponent_model import FrequencyModel, ShortlistModel

Offering = Callable[["Negotiator", Turn], Choices]
"""The deal to offer next. It is never worth less than the seat's `floor`."""
Acceptance = Callable[["Negotiator", Turn, int, int], bool]
"""Given the points of the standing offer and of the seat's own next, whether to accept."""


class Negotiator:
    """What one seat knows: its own values, and the deals that each other seat has backed."""

    def __init__(self, turn: Turn) -> None:
        self.own = own = preferences_of(turn)
        self.floor = floor_of(own)
        self.kept = float(own.decay(turn.view["rounds"], turn.view["rounds"]))
        """The share of a score that discounting leaves by the last round."""
        self.ranked: list[list[int]] = []
        """For each issue, its choices from the best for this seat down. A shortlist has none."""
        if isinstance(own, Shortlist):
            self.best_deal: Choices = own.deals[-1] if own.deals else ()
        else:
            for number, table in enumerate(own.tables):
                choices = considered(own, number)
                self.ranked.append(sorted(choices, key=table.__getitem__, reverse=True))
            self.best_deal = tuple(choices[0] for choices in self.ranked)
        self.backed: dict[int, set[Choices]] = {
            seat: set() for seat in range(turn.seats) if seat != turn.seat
        }
        """The different deals that each other seat has offered or accepted."""
        self.first_backed: dict[int, int] = {}
        self.most_backed: dict[int, int] = {}
        """What the first, and the best, of each other seat's deals are worth to this seat."""
        self.best_agreed: Choices | None = None
        """The best deal for this seat that every other has backed at some time."""
        self._news: list[tuple[Choices, int]] = []
        self._on_table: Choices | None = None
        self._turn = 0

    @cached_property
    def _model(self) -> "FrequencyModel | ShortlistModel":
        from arena_agents.alternating_offers import opponent_model  # which loads NumPy

        if isinstance(self.own, Shortlist):
            return opponent_model.ShortlistModel(self.own)
        return opponent_model.FrequencyModel(self.own)

    @property
    def model(self) -> "FrequencyModel | ShortlistModel":
        while self._news:
            self._model.observe(*self._news.pop())
        return self._model

    def _backings(self, turn: Turn) -> Iterator[tuple[int, Choices]]:
        """List the deals that other seats have offered or accepted since this seat's last move."""
        for move in turn.view["history"][1 - turn.seats :]:
            if move["type"] == "offer":
                self._on_table = tuple(self.own.agenda.choices(move["deal"]))
            if move["type"] in ("offer", "accept") and self._on_table:
                yield move["seat"], self._on_table

    def _observe(self, turn: Turn) -> None:
        for seat, deal in self._backings(turn):
            if deal in self.backed[seat]:
                continue
            self.backed[seat].add(deal)
            self._news.append((deal, len(self.backed[seat])))
            points = self.own.points(deal)
            self.first_backed.setdefault(seat, points)
            self.most_backed[seat] = max(self.most_backed.get(seat, points), points)
            is_best = self.best_agreed is None or points > self.own.points(self.best_agreed)
            if is_best and all(deal in deals for deals in self.backed.values()):
                self.best_agreed = deal

    def move(self, turn: Turn, offering: Offering, acceptance: Acceptance) -> JsonObject:
        if self.own.best < self.floor:
            return {"type": "quit"}
        if turn.turn != self._turn:  # a seat may be asked twice
            self._turn = turn.turn
            self._observe(turn)
        deal = offering(self, turn)
        if standing := turn.view["standing_offer"]:
            self._on_table = tuple(self.own.agenda.choices(standing["deal"]))
            worth = self.own.points(self._on_table)
            if worth >= self.floor and acceptance(self, turn, worth, self.own.points(deal)):
                return {"type": "accept", "offer": standing["offer"]}
        self._on_table = tuple(deal)
        return {"type": "offer", "deal": self.own.agenda.deal(deal)}


def negotiate(turn: Turn, offering: Offering, acceptance: Acceptance) -> JsonObject:
    if "negotiator" not in turn.memory:
        turn.memory["negotiator"] = Negotiator(turn)
    negotiator: Negotiator = turn.memory["negotiator"]
    return negotiator.move(turn, offering, acceptance)


def beats_my_next(negotiator: Negotiator, turn: Turn, worth: int, next_worth: int) -> bool:
    """Accept what is no worse than the seat's own next offer, or when none could follow."""
    return worth >= next_worth or is_last_word(turn)


def best_near_the_end(negotiator: Negotiator, turn: Turn, worth: int, next_worth: int) -> bool:
    """As `beats_my_next`, and in the last round also the best that the others have backed."""
    agreed, is_late = negotiator.best_agreed, turn.view["round"] == turn.view["rounds"]
    is_their_best = is_late and agreed is not None and worth >= negotiator.own.points(agreed)
    return is_their_best or beats_my_next(negotiator, turn, worth, next_worth)
