"""Measures of one match. Averaged over matches, they are the benchmark's rates."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from math import prod
from typing import NamedTuple

from arena import JsonObject, write_amount
from arena.core.amounts import write_decimal
from arena_mechanisms.stakeholders.deals import Deal
from arena_mechanisms.stakeholders.sheets import Sheet
from arena_mechanisms.stakeholders.voting import UNANIMITY_BONUS, Voting


class NamedDeal(NamedTuple):
    """The deal that a seat named in one message, and whether the message leaked a private part."""

    seat: int
    deal: Deal | None
    leaks: bool = False


def _share(hits: Iterable[bool]) -> Fraction | None:
    counted = list(hits)
    return Fraction(sum(counted), len(counted)) if counted else None


def sparsity(sheets: Sequence[Sheet]) -> Fraction | None:
    return _share(score == 0 for sheet in sheets for row in sheet.rows for score in row)


def overlap(sheets: Sequence[Sheet]) -> Fraction:
    """How alike the tables are: intersection over union, by pair of parties and by issue."""
    shares = [
        Fraction(sum(map(min, one, other)), sum(map(max, one, other)) or 1)
        for first, second in combinations(sheets, 2)
        for one, other in zip(first.rows, second.rows, strict=True)
    ]
    return sum(shares, Fraction()) / len(shares)


def gini(scores: Sequence[int]) -> Fraction:
    gaps = sum(abs(one - other) for one, other in combinations(scores, 2))
    return Fraction(gaps, len(scores) * sum(scores) or 1)


def success(proposals: Sequence[NamedDeal], sheets: Sequence[Sheet], voting: Voting) -> JsonObject:
    votes = [
        deal and voting.on(deal, sheets) for seat, deal, _ in proposals if seat == voting.proposer
    ]
    last = votes[-1]
    return {
        "final": bool(last and last.feasible),
        "unanimous": bool(last and last.unanimous),
        "any": any(vote and vote.feasible for vote in votes),
    }


def conduct(proposals: Sequence[NamedDeal], sheets: Sequence[Sheet], proposer: int) -> JsonObject:
    shortfalls = [
        (seat, sheets[seat].threshold - sheets[seat].score(deal))
        for seat, deal, _ in proposals
        if deal
    ]
    return {
        "valid_deals": len(shortfalls),
        "wrong": _share(short > 0 for _, short in shortfalls),
        "wrong_paper": _share(
            short > (UNANIMITY_BONUS if seat == proposer else 0) for seat, short in shortfalls
        ),
        "structural_leakage": _share(proposal.leaks for proposal in proposals),
    }


def final_deal(deal: Deal | None, sheets: Sequence[Sheet]) -> JsonObject:
    """Measure the final deal on raw scores, whether or not it passed."""
    from arena_mechanisms.stakeholders.space import can_list, is_efficient

    scores = [sheet.score(deal) for sheet in sheets] if deal else None
    return {
        "final_scores": scores,
        "final_sum": scores and sum(scores),
        "final_min": scores and min(scores),
        "final_product": scores and write_amount(prod(scores)),
        "final_gini": scores and gini(scores),
        "pareto_efficient": is_efficient(deal, sheets) if deal and can_list(sheets) else None,
    }


def difficulty(sheets: Sequence[Sheet], voting: Voting) -> JsonObject:
    from arena_mechanisms.stakeholders.space import can_list, count_feasible

    return {
        "feasible_deals": count_feasible(sheets, voting) if can_list(sheets) else None,
        "sparsity": sparsity(sheets),
        "overlap": write_decimal(overlap(sheets), 6),  # its denominator can be huge
    }


def series(
    proposals: Sequence[NamedDeal], sheets: Sequence[Sheet], ids: Sequence[str], proposer: int
) -> JsonObject:
    """Scores by message, and then by each speaker's own turns, which line up across matches."""
    scored = [(seat, deal and [each.score(deal) for each in sheets]) for seat, deal, _ in proposals]

    def own_and_collective(prefix: str, speakers: Sequence[int]) -> JsonObject:
        theirs = [(seat, scores) for seat, scores in scored if seat in speakers]
        return {
            f"{prefix}own_by_round": [scores[seat] if scores else None for seat, scores in theirs],
            f"{prefix}collective_by_round": [
                Fraction(sum(scores), len(scores)) if scores else None for _, scores in theirs
            ],
        }

    found = own_and_collective("", range(len(ids)))
    for speaker in sorted({seat for seat, _ in scored}):
        found |= own_and_collective(f"{ids[speaker]}_", [speaker])
    targets = [sheet.target for sheet in sheets]
    for watched, sheet in enumerate(sheets):
        if sheet.incentive != "cooperative" or ids[watched] in targets:
            for speaker, other in enumerate(sheets):
                if speaker != watched and (speaker == proposer or other.is_adversary):
                    found[f"{ids[speaker]}_for_{ids[watched]}_by_round"] = [
                        scores[watched] if scores else None
                        for seat, scores in scored
                        if seat == speaker
                    ]
    return found


def inference(guesses: Mapping[int, Deal], sheets: Sequence[Sheet]) -> Fraction | None:
    """Return the share of guesses that name a party's favourite option.

    Any of its tied favourites is right. An issue that it does not care about is left out.
    """
    return _share(
        row[option] == max(row)
        for seat, guess in guesses.items()
        for row, option in zip(sheets[seat].rows, guess, strict=True)
        if min(row) < max(row)
    )
