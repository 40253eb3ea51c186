"""The parameters and the state of `clinching`."""

from dataclasses import dataclass

from pydantic import Field

from arena import Amount
from arena_mechanisms.shared.money import MoneyParams

MAX_UNITS = 100


class ClinchingParams(MoneyParams):
    """The parameters of `clinching`."""

    units: int = Field(default=3, ge=1, le=MAX_UNITS, description="How many are for sale.")


@dataclass
class ClinchingState:
    """A match of `clinching` in progress. Each list has an entry for each seat."""

    demands: list[int]
    """What each seat last asked for. Before the first turn, that is every unit."""
    clinched: list[int]
    paid: list[Amount]
    price: Amount = 0
    is_over: bool = False
