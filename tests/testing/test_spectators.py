"""The conformance check notices a display that passes on a message too soon, in any turn."""

import pytest

from arena.testing import ConformanceError, check_conformance
from arena_mechanisms.games.bertrand.display import BertrandDisplay
from arena_mechanisms.games.bertrand.game import Bertrand


class HastyDisplay(BertrandDisplay):
    def public_moves(self, state, actions):
        """The last word before a plan, which the rival reads only afterwards, is told at once."""
        return {**super().public_moves(state, actions), **self._unheard}


class Hasty(Bertrand):
    def display(self):
        return HastyDisplay(self)


@pytest.mark.parametrize("plan_every", [1, 3])
def test_a_word_that_spectators_get_before_the_rival_is_caught(plan_every):
    params = {"rounds": 5, "plan_every": plan_every}
    check_conformance(Bertrand, params, matches=1)
    with pytest.raises(ConformanceError, match="spectators get"):
        check_conformance(Hasty, params, matches=1)
