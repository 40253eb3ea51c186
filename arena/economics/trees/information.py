"""Keys for what a seat knows: every view that it was shown, and every action that it took.

A view alone is not enough, since it may show only the last few moves. Only the views at the
seat's own turns count, because an agent is called at no other time.
"""

from hashlib import blake2b
from typing import NamedTuple

import orjson

from arena.core.data import Json
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism


def encode(data: Json) -> bytes:
    """Return bytes that are equal for equal views or actions, whatever the order of their keys."""
    return orjson.dumps(data, option=orjson.OPT_SORT_KEYS)


def _digest(*parts: bytes) -> bytes:
    return blake2b(b"\n".join(parts), digest_size=16).digest()


class InformationKey(NamedTuple):
    """A digest of one seat's history. The seat cannot tell apart two histories with equal keys.

    The turn numbers are kept apart from the rest because a private match shows other numbers
    than a public one, and a saved policy should play in both.
    """

    moves: bytes = b""
    turns: bytes = b""

    def seeing(self, view: bytes, turn: int) -> "InformationKey":
        """Return the key after the seat is shown an encoded view, with its values, in a turn."""
        return InformationKey(_digest(self.moves, view), _digest(self.turns, b"%d" % turn))

    def doing(self, action: bytes) -> "InformationKey":
        """Return the key after the seat takes an encoded action."""
        return InformationKey(_digest(self.moves, action), self.turns)


def counts_own_turns(mechanism: AnyMechanism) -> bool:
    """Return whether, with default settings, a seat is shown only a count of its own turns."""
    is_private = mechanism.params.values is not None or mechanism.hides_turn_count()
    return is_private and not mechanism.moves_are_open


def turn_shown(game: Game, own_turns_taken: int) -> int:
    """Return the turn number that a seat is shown in a match with default settings."""
    return own_turns_taken + 1 if counts_own_turns(game.mechanism) else game.turn
