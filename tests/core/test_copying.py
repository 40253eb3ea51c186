"""The quick copy of a state must be what `deepcopy` gives."""

from collections import Counter, deque
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction

import numpy as np

from arena.core.copying import copy_state


@dataclass(frozen=True, slots=True)
class Pile:
    cards: list


class Suit(Enum):
    HEARTS = 1


class Shared:
    def __deepcopy__(self, _):
        return self


class Table:
    __slots__ = ("__dict__", "never_set", "turn")


def test_a_copy_is_equal_shares_nothing_that_can_change_and_keeps_its_inner_links():
    cards, table = [1, [2]], Table()
    table.turn, table.pile, table.itself = Fraction(1, 2), Pile(cards), table
    table.others = {(0, 1): deque([cards], 2), "counts": Counter("aa"), "grid": np.zeros(2)}
    table.fixed = Suit.HEARTS, Shared(), len, Table
    twin = copy_state(table, {})
    assert (twin.turn, twin.pile, twin.fixed) == (table.turn, table.pile, table.fixed)
    assert twin.itself is twin
    assert twin.others[0, 1][0] is twin.pile.cards
    assert (twin.others[0, 1].maxlen, hasattr(twin, "never_set")) == (2, False)
    twin.pile.cards[1].append(3)
    twin.others["counts"]["a"] += 1
    twin.others["grid"][0] = 1
    assert (cards, table.others["counts"]["a"], table.others["grid"][0]) == ([1, [2]], 2, 0)
