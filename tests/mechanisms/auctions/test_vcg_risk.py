"""A `vcg` bid is called risky only if some rivals' bids could make it lose."""

from itertools import product

import arena
from arena.core.mechanism import configure
from arena_mechanisms.auctions.vcg import Vcg


def test_a_bid_that_rivals_cannot_raise_to_its_price_risks_nothing():
    vcg = configure(Vcg, {"items": 2, "max_bid": 1}, 3)
    singles = [{"items": items, "value": 1} for items in ([0], [1], [0, 1])]
    rivals = [
        [bid for bid, keep in zip(singles, kept, strict=True) if keep]
        for kept in product((0, 1), repeat=3)
    ]
    for seat in range(3):
        values, bids = singles[:1], singles[:2]
        profiles = ([*others[:seat], bids, *others[seat:]] for others in product(rivals, repeat=2))
        worst = max(-vcg.gain(seat, values, profile) for profile in profiles)
        risk = vcg.risk(arena.Sealed(), seat, values, bids)
        assert (risk.exposure if risk else 0) == worst == int(seat > 0)
