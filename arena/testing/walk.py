"""Plays of a mechanism with no referee, kept step by step so that two can be compared."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from arena.core.data import Json, JsonObject, exact
from arena.core.draws import Draws, Stream
from arena.core.errors import IllegalMove
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism
from arena.core.schemas import sample
from arena.ledger.canonical import canonical, parse_canonical

MAX_TURNS = 200_000

_SAMPLES_PER_MOVE = 20

Script = list[dict[int, JsonObject]]
"""Each turn's actions, by seat."""


class ConformanceError(AssertionError):
    """A mechanism breaks the contract. The message says how."""


@contextmanager
def expecting(promise: str) -> Iterator[None]:
    try:
        yield
    except ConformanceError:
        raise
    except Exception as error:
        raise ConformanceError(f"{promise}, but got {type(error).__name__}: {error}") from error


def draws_for(seed: int) -> Draws:
    return Draws(*(Stream(str(seed).encode(), label).block() for label in ("public", "private")))


def shown(game: Game, seat: int) -> bytes:
    with expecting("a view must be JSON with no float"):
        view = canonical(game.view(seat))
        parse_canonical(view)
    return view


def take_turn(game: Game, actions: dict[int, JsonObject]) -> None:
    checked = {seat: game.read(seat, action) for seat, action in actions.items()}
    with expecting("a legal action must apply"):
        for seat, action in checked.items():
            game.act(seat, action)


def is_legal(game: Game, seat: int, action: Json) -> bool:
    with expecting(f"the action {action!r} must be taken, or refused with an InputError"):
        try:
            game.read(seat, action)
        except IllegalMove:
            return False
    return True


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
class Walk:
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

    def begin(self) -> Game:
        with expecting("dealt values must be accepted, and a match must start"):
            return Game(self.mechanism, self.values, draws_for(self.seed))

    def again(self, game: Game) -> Iterator[dict[int, JsonObject]]:
        """Play the script in `game`, yielding each turn's actions just before they are taken."""
        for actions in self.script:
            yield actions
            if list(game.actors) != list(actions) or not all(
                is_legal(game, seat, action) for seat, action in actions.items()
            ):
                return
            take_turn(game, actions)
