"""The conformance check that a game can be copied, which every search relies on."""

from arena.testing.rollout import RandomRollout, expecting, take_turn

_TURNS_COPIED = 20


def clones_are_independent(walk: RandomRollout) -> None:
    """Play each early turn in a clone first. The match itself must still go as it did."""
    game = walk.begin()
    with expecting("a state must be something that copy.deepcopy can copy"):
        game.clone()
    with expecting("playing a copy of a state must not change the mechanism or the original"):
        for turn, actions in enumerate(walk.script):
            twin = game.clone() if turn < _TURNS_COPIED else None
            if twin:
                take_turn(twin, actions)
            take_turn(game, actions)
            if twin and any(twin.view(seat) != game.view(seat) for seat in list(game.actors)[:2]):
                raise ValueError("two different views after the same moves")
        if game.outcome() != walk.outcome:
            raise ValueError("another outcome; keep all that changes in the state")
