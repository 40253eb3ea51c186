"""The optional guard, which keeps a seat from binding itself to a loss."""

from typing import Any

from arena.core.amounts import show_amount
from arena.core.data import JsonObject, exact
from arena.core.errors import GuardedMove
from arena.core.game import Game


def guard(game: Game, seat: int, action: Any, sent: JsonObject) -> None:
    """It cannot judge a seat that keeps its own values, and it lets the example action pass."""
    mechanism, values = game.mechanism, game.values[seat]
    risk = None if values is None else mechanism.risk(game.state, seat, values, action)
    if risk and sent != exact(mechanism.example_action(seat, mechanism.view(game.state, seat))):
        loss = show_amount(risk.exposure)
        raise GuardedMove(f"the guard refuses this: you {risk.words}, which could lose you {loss}")
