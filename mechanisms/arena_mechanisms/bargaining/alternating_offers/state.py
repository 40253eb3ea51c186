"""The parameters of `alternating_offers`. Its state is that of the offer protocol."""

from typing import Annotated

from pydantic import Field

from arena import SECRET, JsonObject, Number
from arena.economics.bargaining.issues import Label
from arena.economics.bargaining.terms import MAX_DERIVED, DerivedSpec
from arena_mechanisms.bargaining.offer_protocol import ProtocolParams
from arena_mechanisms.shared.issues import Issues

MAX_SEATS = 16


class OffersParams(ProtocolParams):
    """The parameters of `alternating_offers`."""

    issues: Issues = Field(default=3, description="The issues, or how many to generate.")
    # Left out when empty, so that matches without it are recorded as they always were.
    derived: list[DerivedSpec] = Field(
        default_factory=list,
        max_length=MAX_DERIVED,
        exclude_if=lambda derived: not derived,
        description="Amounts that follow from the issues, such as a total.",
    )
    options: int = Field(
        default=5, ge=2, le=1000, description="The options of each generated issue."
    )
    rounds: int = Field(default=20, ge=1, le=100_000, description="Each seat acts once a round.")
    reservation: Number | None = Field(
        default=None,
        description="For generated values: no deal's share of the best score. Drawn if left out.",
    )
    discount: Number = Field(
        default=1, description="For generated values: what each round multiplies a score by."
    )
    title: str = Field(default="", max_length=200)
    description: str = Field(default="", max_length=20_000, description="What every seat knows.")
    roles: Annotated[list[Label], Field(min_length=2, max_length=MAX_SEATS)] | None = Field(
        default=None, description="What each seat is called."
    )
    values: Annotated[list[JsonObject | None] | None, SECRET] = Field(
        default=None,
        description="Each seat's scores or formula, and reservation. Generated if left out.",
    )
