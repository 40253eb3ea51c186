"""The parameters and the state of `common_value`."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import Field

from arena import SECRET, Amount, Number, Settlement
from arena_mechanisms.shared.money import Bids, MoneyParams


class CommonValueParams(MoneyParams):
    """The parameters of `common_value`."""

    price: Literal["first", "second"] = Field(
        default="first", description="Which of the highest bids the winner pays."
    )
    values: Annotated[list[Number] | None, SECRET] = Field(
        default=None, description="Each seat's signal, in seat order. Dealt if left out."
    )


@dataclass
class CommonValueState:
    """A match of `common_value`. The bids and the settlement are None until every seat has bid."""

    signals: Sequence[Amount]
    bids: Bids | None = None
    settlement: Settlement | None = None

    @property
    def worth(self) -> Fraction:
        """What the item is worth to whoever wins it: the mean of the signals."""
        return Fraction(sum(self.signals), len(self.signals))
