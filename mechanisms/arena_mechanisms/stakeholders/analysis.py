"""What a game's tables make possible, by listing every deal."""

from collections.abc import Iterator, Sequence

import numpy as np

from arena import Analysis, JsonObject
from arena.economics.frontier import describe, is_efficient
from arena_mechanisms.stakeholders.cast import PLACEHOLDER, Cast
from arena_mechanisms.stakeholders.deals import spell
from arena_mechanisms.stakeholders.generation import BEST_SCORE
from arena_mechanisms.stakeholders.measures import overlap, sparsity
from arena_mechanisms.stakeholders.sheets import Sheet
from arena_mechanisms.stakeholders.space import Scores, all_scores, deal_at, require_at_most
from arena_mechanisms.stakeholders.voting import Vote

MOST_SCORES = 600_000
"""Deals times parties. With many parties, most deals are efficient and must be compared."""

_MOST_DEALS_NAMED = 200


def _support(scores: Scores, vote: Vote, proposer: int) -> list[list[int]]:
    """For each score of p1, the most other parties that accept a deal of that score."""
    levels, level_of = np.unique(scores[proposer], return_inverse=True)
    most = np.zeros(len(levels), dtype=np.int64)
    np.maximum.at(most, level_of, sum(vote.accepts) - vote.accepts[proposer])
    pairs: list[list[int]] = np.column_stack([levels, most]).tolist()
    return pairs


def _warnings(cast: Cast, sheets: Sequence[Sheet], vote: Vote) -> Iterator[str]:
    story = cast.setting.story
    for party, sheet in zip(cast.parties, sheets, strict=True):
        if story and party.name not in story:
            yield f'the story never names "{party.name}"'
        if (best := sheet.score(sheet.best_deal)) != BEST_SCORE:
            yield f"the best deal of {party.id} scores {best}, not {BEST_SCORE}"
        if stray := PLACEHOLDER.search(sheet.motives):
            yield f"the brief of {party.id} has {stray[0]}, which stands for no option"
    if not vote.feasible.any():
        yield "no deal is feasible"


def describe_game(cast: Cast, sheets: Sequence[Sheet]) -> Analysis:
    """Describe every deal of a game, and which of them can pass."""
    seats = len(sheets)
    require_at_most(MOST_SCORES // seats, sheets, f"an exact analysis for {seats} parties")
    scores, thresholds = all_scores(sheets), [sheet.threshold for sheet in sheets]
    vote, matrix = cast.voting.count(scores, thresholds), np.column_stack(scores)
    general, efficient = describe(matrix, thresholds), is_efficient(matrix)
    unanimous = np.flatnonzero(vote.unanimous)
    totals = matrix.sum(axis=1) + cast.voting.bonus * vote.unanimous
    gains = totals[vote.feasible] - sum(sheet.without_a_deal for sheet in sheets)
    facts: JsonObject = {
        "acceptance": cast.voting.acceptance,
        "feasible": int(vote.feasible.sum()),
        "unanimous": len(unanimous),
        "feasible_accepted_by": [int((accepts & vote.feasible).sum()) for accepts in vote.accepts],
        "best_surplus": int(gains.max(initial=0)),
        "pareto_deals": int(efficient.sum()),
        "pareto_and_feasible": int((efficient & vote.feasible).sum()),
        "sparsity": float(sparsity(sheets) or 0),
        "overlap": float(overlap(sheets)),
        "opening": spell(cast.opening),
        "opening_scores": [sheet.score(cast.opening) for sheet in sheets],
        "unanimous_deals": [
            spell(deal_at(at, cast.options)) for at in unanimous[:_MOST_DEALS_NAMED]
        ],
        "support_by_p1_score": _support(scores, vote, cast.voting.proposer),
        "warnings": list(_warnings(cast, sheets, vote)),
    }
    return general._replace(facts=general.facts | facts)
