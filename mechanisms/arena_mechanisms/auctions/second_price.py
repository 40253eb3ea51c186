"""Vickrey's second-price auction (1961), with a reserve."""

from arena import Amount, Clearing
from arena_mechanisms.auctions.single_item import ReserveParams, SingleItemAuction
from arena_mechanisms.shared.money import Bids, ranked


class SecondPrice(SingleItemAuction[ReserveParams]):
    """A sealed auction in which the highest bid wins and pays the second highest."""

    name = "second_price"
    params_type = ReserveParams
    claims = frozenset({"incentive_compatibility", "individual_rationality", "budget_balance"})

    def __init__(self, params: ReserveParams, seats: int) -> None:
        super().__init__(params, seats)
        self.reserve = self.prices.read_param("reserve", params.reserve)

    def rule(self, reports: Bids) -> Clearing:
        bids, reserve = ranked(reports), self.reserve
        if not bids or bids[0][0] < reserve:
            return self.sale()
        return self.sale(bids[0][1], max(reserve, bids[1][0]) if len(bids) > 1 else reserve)

    def exposure(self, seat: int, value: Amount, bid: Amount) -> Amount:
        if bid < self.reserve:
            return 0
        # The last seat loses every tie, so the bid that it beats is lower than its own.
        rival = bid - self.prices.tick if seat == self.seats - 1 else bid
        return max(self.reserve, rival if self.seats > 1 else 0) - value

    def rules(self) -> str:
        if not self.reserve:
            return super().rules()
        reserve = self.prices.write(self.reserve)
        return f"{super().rules()} No bid below {reserve} wins, and the winner pays at least that."
