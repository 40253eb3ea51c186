"""Winner determination for bids on bundles, exact in integers.

Floating-point solvers pick wrong winners on near-ties and break ties each in their own way, so
this is a dynamic program over subsets of the items. A bundle is a bit mask.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BySubset = NDArray[np.int64]
"""For each subset of the items, the most that some bidders would pay for it."""


class Bid(NamedTuple):
    """A bid on a bundle, in ticks."""

    bundle: int
    value: int


class Award(NamedTuple):
    """The bundle that one bidder wins, and what it pays in ticks."""

    bundle: int
    payment: int


def _with_bidder(table: BySubset, bids: Sequence[Bid], subsets: BySubset) -> BySubset:
    best = table.copy()
    for bundle, value in bids:
        holding = subsets[subsets & bundle == bundle]
        best[holding] = np.maximum(best[holding], table[holding ^ bundle] + value)
    return best


def clarke_awards(bidders: Sequence[Sequence[Bid]], items: int) -> list[Award]:
    """Find what each bidder wins and pays.

    At most one bid of each bidder wins. Ties go to earlier bidders, then earlier bids.
    """
    subsets = np.arange(1 << items, dtype=np.int64)
    from_here = [np.zeros_like(subsets)]
    for bids in reversed(bidders):
        from_here.append(_with_bidder(from_here[-1], bids, subsets))
    from_here.reverse()

    free = len(subsets) - 1
    welfare = int(from_here[0][free])
    earlier = np.zeros_like(subsets)
    awards = []
    for index, bids in enumerate(bidders):
        later, award = from_here[index + 1], Award(0, 0)
        for bundle, value in bids:
            fits = value and bundle & free == bundle
            if fits and value + later[free ^ bundle] == from_here[index][free]:
                # Reversed, a table gives each subset's complement.
                without_bidder = int((earlier + later[::-1]).max())
                award = Award(bundle, without_bidder - (welfare - value))
                free ^= bundle
                break
        awards.append(award)
        earlier = _with_bidder(earlier, bids, subsets)
    return awards
