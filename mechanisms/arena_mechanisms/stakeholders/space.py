"""Scores many deals at once, as arrays.

Other modules import this late, as NumPy is slow to load.
"""

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from arena import InputError
from arena_mechanisms.stakeholders.deals import Deal, Options
from arena_mechanisms.stakeholders.sheets import Sheet
from arena_mechanisms.stakeholders.voting import Vote, Voting

MOST_LISTED = 1_000_000

Scores = list[NDArray[np.int32]]
"""For each seat, its score for each deal."""


def options_of(sheets: Sequence[Sheet]) -> Options:
    return [len(row) for row in sheets[0].rows]


def can_list(sheets: Sequence[Sheet]) -> bool:
    return prod(options_of(sheets)) <= MOST_LISTED


def require_at_most(limit: int, sheets: Sequence[Sheet], work: str) -> None:
    if (deals := prod(options_of(sheets))) > limit:
        raise InputError(f"the game has {deals:,} deals, and {work} takes at most {limit:,}")


def all_scores(sheets: Sequence[Sheet]) -> Scores:
    """Return every seat's score for every deal.

    Deals come in the order of their labels: the last issue changes fastest.
    """
    scores = []
    for sheet in sheets:
        totals = np.zeros(1, dtype=np.int32)
        for row in sheet.rows:
            totals = np.add.outer(totals, np.array(row, dtype=np.int32)).ravel()
        scores.append(totals)
    return scores


def scores_of(deals: Sequence[Deal], sheets: Sequence[Sheet]) -> Scores:
    return [np.array([sheet.score(deal) for deal in deals], dtype=np.int32) for sheet in sheets]


def deal_at(index: int, options: Options) -> Deal:
    return tuple(map(int, np.unravel_index(index, options)))


def is_efficient(deal: Deal, sheets: Sequence[Sheet]) -> bool:
    """Whether no deal is as good for everyone and better for someone."""
    gains = np.array(all_scores(sheets)) - np.array(scores_of([deal], sheets))
    return not ((gains >= 0).all(axis=0) & (gains > 0).any(axis=0)).any()


def _votes(sheets: Sequence[Sheet], voting: Voting) -> Vote:
    return voting.count(all_scores(sheets), [sheet.threshold for sheet in sheets])


def count_feasible(sheets: Sequence[Sheet], voting: Voting) -> int:
    return int(_votes(sheets, voting).feasible.sum())


def best_for_proposer(sheets: Sequence[Sheet], voting: Voting) -> tuple[Deal, int] | None:
    """The first feasible deal that pays the proposer most, and what it pays."""
    vote = _votes(sheets, voting)
    if not vote.feasible.any():
        return None
    index = int(np.where(vote.feasible, vote.payoff, -1).argmax())
    return deal_at(index, options_of(sheets)), int(vote.payoff[index])
