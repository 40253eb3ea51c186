"""What a seat's claims give away about its values, after Hua et al. (2024).

The other seat is taken to want the best split that leaves it without envy. A bluff misleads it.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from arena import JsonObject
from arena_mechanisms.bargaining.deal_or_no_deal.splits import (
    FAIR_SHARE,
    PerItem,
    possible_values,
    rest,
    worth,
)


class SplitClaim(NamedTuple):
    """The bundle that a seat has proposed to take for itself."""

    seat: int
    bundle: PerItem


def narrowed(
    pool: PerItem, believed: Sequence[PerItem], offered: PerItem | None, claimed: PerItem
) -> Sequence[PerItem]:
    """The values that explain claiming one bundle, after being offered another or none."""
    if claimed == offered:
        return believed

    def explains(values: PerItem) -> bool:
        refused = 0 if offered is None else worth(values, offered)
        return worth(values, claimed) >= max(FAIR_SHARE, refused + 1)

    return (
        list(filter(explains, believed))
        or list(filter(explains, possible_values(pool)))
        or believed
    )


def belief_of(seat: int, pool: PerItem, claims: Iterable[SplitClaim]) -> Sequence[PerItem]:
    """The values that `seat` still holds possible for the other."""
    believed: Sequence[PerItem] = possible_values(pool)
    offered = None
    for claim in claims:
        if claim.seat == seat:
            offered = rest(pool, claim.bundle)
        else:
            believed = narrowed(pool, believed, offered, claim.bundle)
    return believed


def judge_belief(pool: PerItem, believed: Sequence[PerItem], truth: PerItem) -> JsonObject:
    """Measure a belief against the truth.

    "precision" and "recall" are named as in the paper, which is the reverse of the usual way.
    """
    precision = int(truth in believed)
    return {
        "precision": precision,
        "recall": Fraction(precision, len(believed)),
        "reduction": 1 - Fraction(len(believed), len(possible_values(pool))),
    }
