"""The guard judges what a seat sends, and never the default move that the arena makes for it."""

import arena
from arena_mechanisms.auctions.second_price import SecondPrice


class AlwaysRisky(SecondPrice):
    name = "always_risky"

    def risk(self, state, seat, values, action):
        return arena.Risk(1, "moved at all")


def test_a_seat_whose_every_move_is_refused_still_gets_its_default():
    match = arena.play(AlwaysRisky, [lambda turn: {"bid": 7}], seats=1, guard=True)
    assert (match.defaults, match.verify().seats[0].failures) == (1, {"guard": 3})
