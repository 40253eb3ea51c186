"""The first-price sealed-bid auction. It is not truthful: a bidder gains by shading."""

from arena.core.direct import Clearing
from arena_mechanisms.auctions.single_item import AuctionParams, Bids, SingleItemAuction, ranked


class FirstPrice(SingleItemAuction[AuctionParams]):
    """A sealed auction in which the highest bid wins and pays its bid."""

    name = "first_price"
    params_type = AuctionParams
    baseline = "shader"
    claims = frozenset({"individual_rationality", "budget_balance"})

    def rule(self, reports: Bids) -> Clearing:
        bids = ranked(reports)
        if not bids:
            return self.sale()
        price, winner = bids[0]
        return self.sale(winner, price)
