"""The conformance check must notice a game that searches could not copy."""

import pytest

from arena.testing import ConformanceError, check_conformance
from arena_mechanisms.auctions.english import English


class HoldsAGenerator(English):
    def start(self, values, draws):
        state = super().start(values, draws)
        state.prices = (price for price in range(1000))
        return state


class CountsOnItself(English):
    def start(self, values, draws):
        self.turns = 0
        return super().start(values, draws)

    def apply(self, state, actions, draws):
        self.turns += 1
        super().apply(state, actions, draws)

    def metrics(self, state, values):
        return {"turns": self.turns}


@pytest.mark.parametrize(
    ("kind", "cause"), [(HoldsAGenerator, "deepcopy can copy"), (CountsOnItself, "playing a copy")]
)
def test_a_game_that_cannot_be_copied_is_refused(kind, cause):
    with pytest.raises(ConformanceError, match=cause):
        check_conformance(kind, {"max_bid": 5})
