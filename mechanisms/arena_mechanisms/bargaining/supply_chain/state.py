"""The parameters and profits of `supply_chain`. Its state is that of the offer protocol."""

from typing import Annotated, Literal

from pydantic import Field

from arena import SECRET, Amount, JsonObject, Number, read_amount
from arena_mechanisms.bargaining.offer_protocol import ProtocolParams
from arena_mechanisms.bargaining.supply_chain.newsvendor import revenue

BUYER = 0
ROLES = ("buyer", "seller")


class SupplyParams(ProtocolParams):
    """The parameters of `supply_chain`."""

    rounds: int = Field(default=10, ge=1, le=20, description="A round is one offer.")
    first: Literal["buyer", "seller"] = Field(default="seller", description="Who offers first.")
    buyer_patience: Number = Field(default="0.9", description="What a round multiplies profit by.")
    seller_patience: Number = Field(default="0.9", description="The same, for the seller.")
    values: Annotated[list[int] | None, SECRET] = Field(
        default=None, description="The buyer's mean demand, 80 or 40, and the unit cost, 30."
    )


def profit_of(seat: int, values: int, deal: JsonObject | None) -> Amount:
    """Return a seat's profit from a deal, before discounting."""
    if deal is None:
        return 0
    quantity, payment = read_amount(deal["quantity"]), read_amount(deal["payment"])
    return revenue(values, quantity) - payment if seat == BUYER else payment - values * quantity
