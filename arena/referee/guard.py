"""The guard, which keeps a seat from binding itself to a loss."""

from typing import Any

from arena.core.amounts import show_amount
from arena.core.data import JsonObject, exact
from arena.core.errors import GuardedMove
from arena.core.game import Game
from arena.core.mechanism import Risk

GUARD_REFUSES = "the guard refuses this"
"""How the guard's refusals begin, by which a client tells them from those of the rules."""


def refusal_of(risk: Risk) -> GuardedMove:
    """Return the error that tells a seat why the guard refused its move."""
    loss = show_amount(risk.exposure)
    return GuardedMove(f"{GUARD_REFUSES}: you {risk.words}, which could lose you {loss}")


def guard(game: Game, seat: int, action: Any, sent: JsonObject | None) -> None:
    """Raise GuardedMove if an action risks a loss on the seat's values.

    The example action passes, since the arena promises that it is legal, and so does a default
    move, for which nothing was sent. A seat that keeps its own values is guarded by its own client.
    """
    if sent is None:
        return
    mechanism, values = game.mechanism, game.values[seat]
    risk = None if values is None else mechanism.risk(game.state, seat, values, action)
    if risk and sent != exact(mechanism.example_action(seat, mechanism.view(game.state, seat))):
        raise refusal_of(risk)
