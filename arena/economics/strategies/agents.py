"""Turns an agent into a strategy for a search, and a sincere strategy into a tree's policy."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NoReturn

from arena.core.agent import SeatContext, Turn
from arena.core.data import Json, JsonObject, exact
from arena.core.draws import Draws, Stream
from arena.core.errors import IllegalMove
from arena.core.game import Game
from arena.economics.incentives.chance import Unsearchable
from arena.economics.strategies.simulation import Player, Strategy
from arena.economics.trees.information import turn_shown
from arena.economics.trees.tree import InfoSet
from arena.economics.trees.turns import Ask, TurnMaker, ask_for_move, shown_view


class FailingStrategy(Unsearchable):
    """A strategy gives no legal action somewhere, so a verdict would be about the default move."""

    def __init__(self, seat: int, cause: str) -> None:
        super().__init__(f"the strategy does not always give seat {seat} a legal action: {cause}")


class _Context(SeatContext):
    """A seat's context whose chance comes from the game's draws, so that it can be averaged."""

    draws: Draws

    @property
    def chance_key(self) -> NoReturn:
        raise Unsearchable("it reads its seed, and does not draw from turn.chance()")

    @chance_key.setter
    def chance_key(self, _: bytes) -> None:
        pass


class _Turn(Turn):
    def chance(self) -> Stream:
        assert isinstance(self.seating, _Context)
        return self.seating.draws.private(f"agent/{self.seat}/{self.turn}/{self.attempt}")


def agent_strategy(ask: Ask, maker: TurnMaker) -> Strategy:
    """Return the strategy that an agent plays."""

    def player(seat: int, values: Json) -> Player:
        context = maker.context(seat, values, b"", _Context)

        def act(game: Game, made: int) -> JsonObject:
            object.__setattr__(context, "draws", game.draws)
            turn = maker.turn(context, turn_shown(game, made), shown_view(game, seat), _Turn)
            move = ask_for_move(ask, turn, game)
            if move.failure:
                raise IllegalMove(move.failure)
            return move.action

        return act

    return Strategy(player, has_memory=True)


def sincere_policy(infoset: InfoSet, game: Game) -> Sequence[tuple[JsonObject, Fraction]]:
    """The `Policy` of a seat that plays its mechanism's `sincere_action`."""
    seat, view = infoset.seat, game.view(infoset.seat)
    del view["values"]
    action = exact(game.mechanism.sincere_action(seat, view, game.values[seat]))
    if not game.is_legal(seat, action):
        raise FailingStrategy(seat, "the rules refuse what `sincere_action` returns")
    return [(action, Fraction(1))]
