"""Plays a mechanism at random with no referee, and keeps each step for comparison."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import TracebackType
from typing import Any

from arena.core.data import Json, JsonObject, exact
from arena.core.draws import Draws, Stream
from arena.core.errors import IllegalMove
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism
from arena.core.schemas import sample
from arena.ledger.canonical import canonical, parse_canonical

MAX_TURNS = 200_000

LONG_MATCH = 5000
"""The most moves in a match whose every turn is probed."""
FIRST_TURNS = 30

_SAMPLED_TURNS = 200
_SAMPLES_PER_MOVE = 20

Script = list[dict[int, JsonObject]]
"""Each turn's actions, by seat."""


class ConformanceError(AssertionError):
    """The error for a mechanism that breaks its contract. The message says how."""


class expecting:
    """A context that turns any exception into a ConformanceError about a requirement.

    It is a class because a generator would slow every move.
    """

    def __init__(self, requirement: str) -> None:
        self._requirement = requirement

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if isinstance(error, Exception) and not isinstance(error, ConformanceError):
            got = f"{type(error).__name__}: {error}"
            raise ConformanceError(f"{self._requirement}, but got {got}") from error


def draws_for(seed: int) -> Draws:
    return Draws(*(Stream(str(seed).encode(), label).block() for label in ("public", "private")))


def shown(game: Game, seat: int) -> bytes:
    with expecting("a view must be JSON with no float"):
        return _without_floats(canonical(game.shared_view(seat)))


@lru_cache(maxsize=1024)
def _without_floats(view: bytes) -> bytes:
    """Check that a view has no floats. It is cached, since probes repeat the same views."""
    parse_canonical(view)
    return view


def take_turn(game: Game, actions: dict[int, JsonObject]) -> dict[int, Any]:
    """Apply every actor's action, and return the actions as the mechanism read them."""
    _act(game, checked := {seat: game.read(seat, action) for seat, action in actions.items()})
    return checked


def _act(game: Game, checked: dict[int, Any]) -> None:
    with expecting("a legal action must apply"):
        for seat, action in checked.items():
            game.act(seat, action)


def is_legal(game: Game, seat: int, action: Json) -> bool:
    return _checked(game, {seat: action}) is not None


def _checked(game: Game, actions: dict[int, Json]) -> dict[int, Any] | None:
    """The actions as the mechanism reads them, or None if it refuses one."""
    checked = {}
    for seat, action in actions.items():
        try:
            checked[seat] = game.read(seat, action)
        except IllegalMove:
            return None
        except Exception:
            with expecting(f"the action {action!r} must be taken, or refused with an InputError"):
                raise
    return checked


def _random_action(game: Game, seat: int, stream: Stream, avoids_risk: bool) -> JsonObject:
    mechanism = game.mechanism
    view = mechanism.view(game.state, seat)
    schema = mechanism.action_schema(seat, view)
    for _ in range(_SAMPLES_PER_MOVE):
        action: JsonObject = exact(sample(schema, stream))
        if is_legal(game, seat, action) and not (
            avoids_risk
            and mechanism.risk(game.state, seat, game.values[seat], game.read(seat, action))
        ):
            return action
    return mechanism.default_action(game.state, seat)


@dataclass
class RandomRollout:
    """One random, legal play to the end."""

    mechanism: AnyMechanism
    seed: int
    values: Sequence[Json]
    avoids_risk: bool = False
    script: Script = field(default_factory=list)

    def __post_init__(self) -> None:
        self.game = game = self.begin()
        stream = Stream(str(self.seed).encode(), "actions")
        while game.actors:
            if game.turn > MAX_TURNS:
                raise ConformanceError(f"random play has not ended after {MAX_TURNS} turns")
            actions = {
                seat: _random_action(game, seat, stream, self.avoids_risk) for seat in game.actors
            }
            self.script.append(actions)
            take_turn(game, actions)
        with expecting("an outcome must be made of exact amounts and JSON"):
            self.outcome = game.outcome()

    @cached_property
    def moves(self) -> int:
        return sum(map(len, self.script))

    @cached_property
    def probed_turns(self) -> Container[int]:
        """Every turn; or of a long match the first, the last, and a sample of those between."""
        last = len(self.script)
        if self.moves <= LONG_MATCH:
            return range(1, last + 1)
        stream = Stream(str(self.seed).encode(), "probed turns")
        sampled = (stream.integer(1, last) for _ in range(_SAMPLED_TURNS))
        return {*range(1, FIRST_TURNS + 1), *sampled, last}

    def begin(self) -> Game:
        with expecting("dealt values must be accepted, and a match must start"):
            return Game(self.mechanism, self.values, draws_for(self.seed))

    def again(self, game: Game) -> Iterator[dict[int, JsonObject]]:
        """Play the script in `game`, yielding each probed turn's actions before they are taken."""
        for turn, actions in enumerate(self.script, 1):
            if turn in self.probed_turns:
                yield actions
            checked = _checked(game, actions) if list(game.actors) == list(actions) else None
            if checked is None:
                return
            _act(game, checked)
