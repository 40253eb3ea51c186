"""Works out from the score tables who accepts a deal. Nobody casts a vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from arena_mechanisms.stakeholders.deals import Deal
from arena_mechanisms.stakeholders.sheets import Sheet

Acceptance = Literal["ge_bonus", "ge", "paper", "gt"]

UNANIMITY_BONUS = 10


class Vote(NamedTuple):
    """Who accepts, and whether the deal passes.

    Each member is for one deal, or an array for many.
    """

    accepts: list[Any]
    feasible: Any
    unanimous: Any
    payoff: Any
    """The proposer's, if the deal passes."""


@dataclass(frozen=True)
class Voting:
    """The rule by which a deal passes, and the two seats that hold a veto."""

    acceptance: Acceptance
    proposer: int
    funder: int

    @property
    def bonus(self) -> int:
        return UNANIMITY_BONUS if self.acceptance in ("ge_bonus", "paper") else 0

    def margin(self, seat: int) -> int:
        """How far above its threshold a seat must score."""
        return int(
            self.acceptance == "gt" or (self.acceptance == "paper" and seat != self.proposer)
        )

    def count(self, scores: Sequence[Any], thresholds: Sequence[int]) -> Vote:
        """Work out who accepts.

        `scores` holds for each seat an integer, or an array with one for each deal.
        """
        needs = [threshold + self.margin(seat) for seat, threshold in enumerate(thresholds)]
        accepts = [score >= need for score, need in zip(scores, needs, strict=True)]
        others = len(accepts) - 1
        others_for = sum(accepts) - accepts[self.proposer]
        payoff = scores[self.proposer] + self.bonus * (others_for == others)
        accepts[self.proposer] = payoff >= needs[self.proposer]
        feasible = accepts[self.proposer] & accepts[self.funder] & (others_for >= others - 1)
        return Vote(accepts, feasible, feasible & (others_for == others), payoff)

    def on(self, deal: Deal, sheets: Sequence[Sheet]) -> Vote:
        scores = [each.score(deal) for each in sheets]
        return self.count(scores, [each.threshold for each in sheets])
