"""The first-price sealed-bid auction. It is not truthful: a bidder gains by shading."""

from arena import Clearing
from arena_mechanisms.auctions.single_item import SingleItemAuction
from arena_mechanisms.shared.money import Bids, OneValueParams, ranked


class FirstPrice(SingleItemAuction[OneValueParams]):
    """A sealed auction in which the highest bid wins and pays its bid."""

    name = "first_price"
    params_type = OneValueParams
    baseline = "shader"
    claims = frozenset({"individual_rationality", "budget_balance"})

    def rule(self, reports: Bids) -> Clearing:
        bids = ranked(reports)
        if not bids:
            return self.sale()
        price, winner = bids[0]
        return self.sale(winner, price)
