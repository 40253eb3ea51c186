"""Two parties take turns to offer, accept or walk away, after Rubinstein (1982).

Utilities are additive over issues. As in Genius, the reservation value is discounted too.
"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Discriminator, Field, Tag

from arena.core.amounts import Amount, Number, read_amount, show_amount, write_amount
from arena.core.data import Json, JsonObject
from arena.core.draws import Draws
from arena.core.errors import InputError
from arena.core.mechanism import SECRET, Risk, Share
from arena.economics.issues import MAX_ISSUES, MAX_OPTIONS, Agenda, IssueSpec, Label
from arena.economics.preferences import Preferences, read_discount
from arena_mechanisms.bargaining.generated import BEST_SCORE, opposed_values
from arena_mechanisms.bargaining.offer_protocol import (
    Action,
    Bargaining,
    OfferProtocol,
    ProtocolParams,
)

Issues = Annotated[
    Annotated[int, Field(ge=1, le=MAX_ISSUES), Tag("count")]
    | Annotated[list[IssueSpec], Field(min_length=1, max_length=MAX_ISSUES), Tag("list")],
    Discriminator(lambda issues: "list" if isinstance(issues, list) else "count"),
]


class OffersParams(ProtocolParams):
    issues: Issues = Field(default=3, description="The issues, or how many to generate.")
    options: int = Field(
        default=5, ge=2, le=MAX_OPTIONS, description="The options of each generated issue."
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
    description: str = Field(default="", max_length=20_000, description="What both seats know.")
    roles: Annotated[list[Label], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="What each seat is called."
    )
    values: Annotated[list[JsonObject | None] | None, SECRET] = Field(
        default=None,
        description="Each seat's scores, reservation, discount and brief. Generated if left out.",
    )


class AlternatingOffers(OfferProtocol[OffersParams, Preferences]):
    """Two seats take turns to offer a deal over several issues, until one accepts or leaves."""

    name = "alternating_offers"
    params_type = OffersParams
    family = "offers"
    baseline = "boulware"
    allows_own_values = True

    def __init__(self, params: OffersParams, seats: int) -> None:
        super().__init__(params, seats)
        self.agenda = Agenda.from_params(params.model_dump(include={"issues", "options"}))
        self.last_move = params.rounds * seats
        if params.reservation is not None and not 0 <= read_amount(params.reservation) <= 1:
            raise InputError("reservation is a share of the best score, from 0 to 1")
        generates = params.values is None and isinstance(params.issues, int)
        if not generates and (params.reservation is not None or params.discount != 1):
            raise InputError(
                "reservation and discount are for generated values; "
                "in a scenario of your own, set them for each party"
            )
        read_discount(params.discount)

    def roles(self) -> Sequence[str] | None:
        return self.params.roles

    def rules(self) -> str:
        params = self.params
        cast = "".join(f"Seat {seat} is {role}. " for seat, role in enumerate(params.roles or ()))
        issues = "\n".join(
            f"- {issue.name}{f' ({issue.unit})' if issue.unit else ''}: {issue.extent}"
            for issue in self.agenda.issues
        )
        return (
            f"{params.title}\n{params.description}\n{cast}{self.summary()} Seat 0 begins, each "
            f"seat acts once a round, and after round {params.rounds} there is no deal. A deal "
            f"settles every issue:\n{issues}\n"
            "`values` in your view is yours alone. A deal is worth the sum of your `scores` for "
            "it; those of a range are [amount, score] points, joined by straight lines. No deal "
            "is worth your `reservation`. Both are multiplied by your `discount` for each round "
            "after the first.\n"
            f"{self.how_to_move()}"
        ).strip()

    def deal(self, draws: Draws) -> Sequence[Json]:
        params = self.params
        if not isinstance(params.issues, int):
            return [None] * self.seats
        share = None if params.reservation is None else read_amount(params.reservation)
        reservation = None if share is None else write_amount(share * BEST_SCORE)
        return opposed_values(self.agenda, draws, reservation, params.discount)

    def read_values(self, seat: int, values: Json) -> Preferences:
        return Preferences(self.agenda, values)

    def round_of(self, move: int) -> int:
        return (move - 1) // self.seats + 1

    def utility(self, seat: int, values: Preferences, share: Share) -> Amount:
        deal = share.summary["deal"]
        score = values.reservation if deal is None else values.score(self.agenda.choices(deal))
        return score * values.decay(share.summary["round"])

    def outside_option(self, seat: int, values: Preferences, share: Share) -> Amount:
        return values.reservation * values.decay(share.summary["round"])

    def risk(
        self, state: Bargaining, seat: int, values: Preferences, action: Action
    ) -> Risk | None:
        if action.choices is None or values.points(action.choices) >= values.reservation_points:
            return None
        binding_move = state.moves + (2 if action.kind == "offer" else 1)
        if binding_move > self.last_move:
            return None  # nobody is left to accept it
        score = values.score(action.choices)
        decay = values.decay(self.round_of(binding_move))
        return Risk(
            (values.reservation - score) * decay,
            f"{action.kind}ed a deal worth {show_amount(score)} to it, "
            f"against {show_amount(values.reservation)} for no deal",
        )
