"""Complete plays of a game, and the refutations that compare two of them."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.core.data import Json, JsonObject, exact
from arena.core.draws import Draws
from arena.core.errors import IllegalMove
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism

DOMINANT = "incentive_compatibility"
EX_POST = "ex_post_incentive_compatibility"
BAYESIAN = "bayesian_incentive_compatibility"
OBVIOUS = "obvious_incentive_compatibility"
RATIONAL = "individual_rationality"
BALANCED = "budget_balance"


class Play(NamedTuple):
    """One match from start to end, as it went for the seat that is being judged."""

    values: Sequence[Json]
    moves: Sequence[Sequence[JsonObject]]
    """Each seat's actions, in the order in which it took them."""
    utility: Amount
    seed: int | None = None
    """A seed under whose draws the match goes this way, if one is known."""


class Refutation(NamedTuple):
    """A case in which the strategy fails: a play that follows it, and often one that does not."""

    seat: int
    following: Play
    deviating: Play | None
    amount: Amount
    """The gain from deviating. With no deviation, the seat's loss or the mechanism's deficit."""
    is_average: bool = False
    """Whether `amount` is an average, of which the two plays are one example."""
    others_follow: bool = False
    """Whether the other seats keep to the strategy."""
    as_if: Json = None
    """The values that the seat pretends to have, if that is how it deviates."""
    changes_one_move: bool = False
    """Whether the seat is known to go back to the strategy after its first other move."""

    @property
    def departure(self) -> int | None:
        """The index of the seat's first move that differs between the plays, if one does."""
        other = self.deviating or self.following
        pairs = zip(self.following.moves[self.seat], other.moves[self.seat], strict=False)
        return next((index for index, (one, another) in enumerate(pairs) if one != another), None)


def replay(
    mechanism: AnyMechanism, play: Play, draws: Draws, until: tuple[int, int] | None = None
) -> Game | None:
    """Return a new game after the play's moves, or None if they do not fit it under these draws.

    With `until`, a seat and the index of one of its moves, stop just before that move's turn.
    """
    game, made = Game(mechanism, exact(play.values), draws), [0] * mechanism.seats
    while game.actors:
        if until and until[0] in game.actors and made[until[0]] == until[1]:
            return game
        actors = list(game.actors)
        if any(made[seat] == len(play.moves[seat]) for seat in actors):
            return None
        try:
            game.step({seat: play.moves[seat][made[seat]] for seat in actors})
        except IllegalMove:
            return None
        for seat in actors:
            made[seat] += 1
    return game if made == list(map(len, play.moves)) else None


def repeats(mechanism: AnyMechanism, play: Play, seat: int, draws: Draws) -> bool:
    """Return whether a new game with these draws gives the seat the utility that the play says."""
    game = replay(mechanism, play, draws)
    return game is not None and (game.utilities or [])[seat] == play.utility
