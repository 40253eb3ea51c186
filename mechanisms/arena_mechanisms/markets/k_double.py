"""The k-double auction of Satterthwaite and Williams (1989)."""

from collections.abc import Sequence

from pydantic import Field

from arena import Amount, InputError, Number, read_amount
from arena_mechanisms.markets.double_auction import DoubleAuction, MarketParams, TradeTerms


class KDoubleParams(MarketParams):
    """The parameters of `k_double`."""

    k: Number = Field(
        default="1/2", description="0 gives the lowest clearing price, 1 the highest."
    )


class KDouble(DoubleAuction[KDoubleParams]):
    """A sealed market in which every bid that meets an ask trades, all at one price."""

    name = "k_double"
    params_type = KDoubleParams
    claims = frozenset({"individual_rationality", "budget_balance"})

    def __init__(self, params: KDoubleParams, seats: int) -> None:
        super().__init__(params, seats)
        self.k = read_amount(params.k)
        if not 0 <= self.k <= 1 or self.k.denominator > 10**6:
            raise InputError("k is from 0 to 1, to at most 6 places")

    def terms_of_trade(
        self, bids: Sequence[Amount], asks: Sequence[Amount], crossing: int
    ) -> TradeTerms:
        low = max([asks[crossing - 1], *bids[crossing : crossing + 1]])
        high = min([bids[crossing - 1], *asks[crossing : crossing + 1]])
        price = low + self.k * (high - low)
        return TradeTerms(crossing, price, price)

    def rules(self) -> str:
        return (
            f"{self.preamble()} Those m pairs trade. The price lies {self.params.k} of the way "
            "from the higher of ask m and bid m + 1 to the lower of bid m and ask m + 1. "
            f"{self.how_to_bid()}"
        )
