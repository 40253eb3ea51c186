from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from arena.core.agent import Turn, plays
from arena.core.data import JsonObject

Factor = Annotated[Decimal, Field(ge=0, le=100, decimal_places=6)]


@plays("auction", "bundle_auction")
def shader(turn: Turn, factor: Factor | None = None) -> JsonObject:
    """Bids `factor` times its value: by default (n - 1) / n, the first-price equilibrium."""
    share = Fraction(turn.seats - 1, turn.seats) if factor is None else Fraction(factor)

    def shaded(value: int) -> int:
        max_bid: int = turn.params["max_bid"]
        return min(int(value * share), max_bid)

    if turn.family == "auction":
        return {"bid": shaded(turn.values)}
    return {"bids": [{**bid, "value": shaded(bid["value"])} for bid in turn.values]}
