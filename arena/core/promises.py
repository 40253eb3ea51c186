"""Tracks promises in any game with talk. They bind nobody, but the record shows who kept them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, model_validator

from arena.core.data import JsonObject, Model
from arena.core.errors import IllegalMove
from arena.core.schemas import closed_object

Status = Literal["open", "kept", "broken", "void"]

MAX_PLEDGED_ROUNDS = 20

PRICE_PLEDGES = (
    'A message may carry a "pledge" about your own next prices, as {"at_least": N, "rounds": R} '
    'or {"at_most": N, "rounds": R}, or with both bounds. It starts with this round. It does not '
    "bind you, but the record shows whether you kept it. "
)
"""A paragraph that explains price pledges, to add to a game's rules."""


@dataclass(slots=True)
class Promise:
    """One promise that a seat made, and whether it was kept."""

    seat: int
    terms: JsonObject
    words: str
    """The promise in words that follow "promised", as "to quote at least 60 for 3 rounds"."""
    made_in: int
    """The turn of the move that made the promise."""
    status: Status = "open"
    decided_in: int | None = None
    """The turn of the move that kept or broke the promise."""
    how: str = "the match ended first"
    """What the seat did, as "quoted 40", or why the promise is void."""
    rounds_left: int = 1


class Promises:
    """The promises of one match, to keep in a game's state.

    Call `end_turn` at the end of every `apply`, so that the turns are counted.
    """

    def __init__(self) -> None:
        self.turn = 1
        self._made: list[Promise] = []
        self._open: defaultdict[int, list[Promise]] = defaultdict(list)

    def __iter__(self) -> Iterator[Promise]:
        """Iterate over every promise. One still open when the match ends counts as void."""
        return iter(self._made)

    def end_turn(self) -> None:
        """Count one turn as finished."""
        self.turn += 1

    def make(
        self, seat: int, terms: JsonObject, words: str, rounds: int = 1, made_in: int | None = None
    ) -> Promise:
        """Record a promise.

        Args:
            seat: The seat that promises.
            terms: The promise as data, which `hold_to` passes to its test.
            words: The promise in words that follow "promised".
            rounds: For how many calls of `hold_to` it must be honoured.
            made_in: The turn in which the seat offered it, if that is not this turn.

        Returns:
            The promise, which is open.
        """
        promise = Promise(seat, terms, words, made_in or self.turn, rounds_left=rounds)
        self._made.append(promise)
        self._open[seat].append(promise)
        return promise

    def open_by(self, seat: int) -> list[Promise]:
        """Return a seat's promises that are not yet kept, broken or void."""
        return list(self._open.get(seat, ()))

    def decide(self, promise: Promise, status: Status, how: str, turn: int | None = None) -> None:
        """Close a promise.

        Args:
            promise: An open promise.
            status: "kept", "broken" or "void".
            how: What the seat did, such as "quoted 40", or why the promise is void.
            turn: The turn of the move that kept or broke it, if that is not this turn.
        """
        promise.status, promise.how = status, how
        promise.decided_in = None if status == "void" else turn or self.turn
        self._open[promise.seat] = [p for p in self._open[promise.seat] if p is not promise]

    def hold_to(self, seat: int, did: str, honours: Callable[[JsonObject], bool]) -> None:
        """Test a seat's move in this round against each of its open promises.

        Args:
            seat: The seat that moved.
            did: What the seat did, such as "quoted 40".
            honours: Given a promise's terms, says whether the move honours them.
        """
        for promise in self.open_by(seat):
            promise.rounds_left -= 1
            if not honours(promise.terms):
                self.decide(promise, "broken", did)
            elif not promise.rounds_left:
                self.decide(promise, "kept", did)

    def counts(self, seats: int) -> JsonObject:
        """Return the metrics `promises_kept`, `promises_broken` and `promises_void`, by seat."""
        counts = {status: [0] * seats for status in ("kept", "broken", "void")}
        for promise in self._made:
            counts["void" if promise.status == "open" else promise.status][promise.seat] += 1
        return {f"promises_{status}": count for status, count in counts.items()}


def for_rounds(rounds: int) -> str:
    return "in that round" if rounds == 1 else f"for {rounds} rounds"


class PricePledge(Model):
    """Bounds on a seat's own next prices, in the game's ticks."""

    at_least: int | None = None
    at_most: int | None = None
    rounds: int = Field(default=1, ge=1, le=MAX_PLEDGED_ROUNDS)

    @model_validator(mode="after")
    def _can_be_kept(self) -> "PricePledge":
        if self.at_least is None and self.at_most is None:
            raise ValueError("a pledge needs at_least, at_most or both")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most")
        return self

    @staticmethod
    def schema_between(low: int, high: int) -> JsonObject:
        """Return the JSON Schema of a pledge whose bounds are from `low` to `high`."""
        price = {"type": "integer", "minimum": low, "maximum": high}
        rounds = {"type": "integer", "minimum": 1, "maximum": MAX_PLEDGED_ROUNDS}
        forms = [closed_object({bound: price}, rounds=rounds) for bound in ("at_least", "at_most")]
        exact = closed_object({"at_least": price, "at_most": price}, rounds=rounds)
        return {"anyOf": [*forms, exact]}

    def check_between(self, low: int, high: int) -> None:
        """Raise IllegalMove unless the pledge's bounds are from `low` to `high`."""
        for bound in (self.at_least, self.at_most):
            if bound is not None and not low <= bound <= high:
                raise IllegalMove(f"a pledge's bounds must be from {low} to {high}")

    @property
    def terms(self) -> JsonObject:
        """The pledge as data, for `Promises.make` and `is_within`."""
        return self.model_dump(exclude_none=True)

    def words(self, verb: str) -> str:
        """Return the pledge in words, for `Promises.make`. `verb` is, for example, "quote"."""
        if self.at_least == self.at_most:
            bounds = str(self.at_least)
        else:
            named = {"at least": self.at_least, "at most": self.at_most}
            bounds = " and ".join(f"{name} {n}" for name, n in named.items() if n is not None)
        return f"to {verb} {bounds} {for_rounds(self.rounds)}"


def is_within(price: int | None, terms: JsonObject) -> bool:
    """Test a price against a price pledge.

    Args:
        price: The price that the seat named, or None if it named none.
        terms: The pledge's `terms`.

    Returns:
        Whether the price honours the pledge. Naming no price does not.
    """
    if price is None:
        return False
    return bool(terms.get("at_least", price) <= price <= terms.get("at_most", price))
