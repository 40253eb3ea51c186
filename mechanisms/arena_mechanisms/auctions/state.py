"""The parameters and the state of the clock auctions."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from arena import Amount, Number, Settlement
from arena_mechanisms.auctions.single_item import ReserveParams


class ClockParams(ReserveParams):
    """The parameters of a clock auction."""

    step: Number | None = Field(
        default=None, description="How far the clock moves. One tick if left out."
    )


@dataclass
class ClockState:
    """A clock auction in progress: the price, and who is still in."""

    price: Amount
    bidders: Sequence[int]
    """Who is asked at this price."""
    willing: Sequence[int] = ()
    """Who said yes in the last turn."""
    settlement: Settlement | None = None
