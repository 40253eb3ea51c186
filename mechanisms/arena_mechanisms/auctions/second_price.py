"""Vickrey's second-price auction (1961), with a reserve."""

from pydantic import Field

from arena.core.direct import Clearing
from arena.core.errors import InputError
from arena_mechanisms.auctions.single_item import AuctionParams, Bids, SingleItemAuction, ranked


class SecondPriceParams(AuctionParams):
    reserve: int = Field(default=0, ge=0, description="The lowest price at which the item sells.")


class SecondPrice(SingleItemAuction[SecondPriceParams]):
    """A sealed auction in which the highest bid wins and pays the second highest."""

    name = "second_price"
    params_type = SecondPriceParams
    claims = frozenset({"incentive_compatibility", "individual_rationality", "budget_balance"})

    def __init__(self, params: SecondPriceParams, seats: int) -> None:
        super().__init__(params, seats)
        if params.reserve > params.max_bid:
            raise InputError(f"no bid can meet the reserve, since max_bid is {params.max_bid}")

    def rule(self, reports: Bids) -> Clearing:
        bids, reserve = ranked(reports), self.params.reserve
        if not bids or bids[0][0] < reserve:
            return self.sale()
        return self.sale(bids[0][1], max(reserve, bids[1][0]) if len(bids) > 1 else reserve)

    def highest_price(self, seat: int, bid: int) -> int | None:
        reserve = self.params.reserve
        if bid < reserve:
            return None
        if self.seats == 1:
            return reserve
        # The last seat loses every tie, so the bid that it beats is lower than its own.
        return max(reserve, bid - 1) if seat == self.seats - 1 else bid

    def rules(self) -> str:
        reserve = self.params.reserve
        if not reserve:
            return super().rules()
        return f"{super().rules()} No bid below {reserve} wins, and the winner pays at least that."
