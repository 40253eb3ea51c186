"""Draws new score tables and thresholds, which nobody can know beforehand."""

from collections.abc import Sequence
from math import prod

import numpy as np

from arena import Stream
from arena_mechanisms.stakeholders.deals import Deal, Options
from arena_mechanisms.stakeholders.sheets import Sheet
from arena_mechanisms.stakeholders.space import Scores, all_scores, require_at_most, scores_of
from arena_mechanisms.stakeholders.tuning import MOST_TUNED, Tuner, with_thresholds
from arena_mechanisms.stakeholders.voting import Voting

BEST_SCORE = 100
USUAL_FEASIBLE, USUAL_DEALS = 55, 720

_ATTEMPTS = 6
_CHEAP_TO_TUNE = 100_000
_SAMPLED_DEALS = 2000


def _weights(cares: Sequence[bool], stream: Stream) -> list[int]:
    """Draw issue weights that add up to the best score.

    The first largest takes what rounding leaves.
    """
    drawn = [stream.integer(15, 60) * cared for cared in cares]
    weights = [BEST_SCORE * weight // sum(drawn) for weight in drawn]
    weights[drawn.index(max(drawn))] += BEST_SCORE - sum(weights)
    return weights


def _row(count: int, peak: int, weight: int, stream: Stream) -> list[int]:
    """Draw the scores of one issue.

    Scores fall away from the peak in uneven steps, to 0 at the farthest option.
    """
    falls = [0]
    for _ in range(max(peak, count - 1 - peak)):
        falls.append(falls[-1] + stream.integer(1, 4))
    return [weight * (falls[-1] - falls[abs(at - peak)]) // falls[-1] for at in range(count)]


def _sheet(seat: int, options: Options, opening: Deal, voting: Voting, stream: Stream) -> Sheet:
    """Draw one party's scores.

    The proposer likes the opening best, and the funder differs from it on most issues.
    """
    has_veto = seat in (voting.proposer, voting.funder)
    cares = [has_veto or stream.integer(0, 3) > 0 for _ in options]
    cares[stream.integer(0, len(options) - 1)] = True
    rows = []
    for count, opened, weight in zip(options, opening, _weights(cares, stream), strict=True):
        peak = stream.integer(0, count - 1)
        if seat == voting.proposer:
            peak = opened
        elif seat == voting.funder and peak == opened:
            peak = stream.integer(0, count - 1)
        rows.append(_row(count, peak, weight, stream))
    return Sheet(rows, 0)


def _scores(sheets: Sequence[Sheet], options: Options, sampled: bool, stream: Stream) -> Scores:
    if not sampled:
        return all_scores(sheets)
    deals = [tuple(stream.integer(0, n - 1) for n in options) for _ in range(_SAMPLED_DEALS)]
    return scores_of(deals, sheets)


def generate(
    seats: int, options: Options, opening: Deal, voting: Voting, wanted: int | None, stream: Stream
) -> list[Sheet]:
    """Draw sheets with the wanted count of feasible deals.

    There should also be a unanimous deal, and the opening should fail. If no attempt manages that,
    the nearest is used, since an opened match must be dealt something. With no count asked for, a
    large game is tuned on a sample of its deals.
    """
    sampled = wanted is None and prod(options) > 2 * _SAMPLED_DEALS
    attempts = []
    for _ in range(_ATTEMPTS if sampled or prod(options) * seats <= _CHEAP_TO_TUNE else 2):
        sheets = [_sheet(seat, options, opening, voting, stream) for seat in range(seats)]
        if not sampled:
            require_at_most(MOST_TUNED, sheets, "tuning")
        scores = _scores(sheets, options, sampled, stream)
        deals = len(scores[0])
        goal = max(deals * USUAL_FEASIBLE // USUAL_DEALS, 1) if wanted is None else wanted
        medians = [int(np.sort(each)[deals // 2]) for each in scores]
        found = Tuner(scores, voting, goal).tune(medians)
        sheets = with_thresholds(sheets, found.thresholds)
        miss = abs(found.feasible - goal)
        flaws = (miss, bool(goal) and not found.has_unanimous, voting.on(opening, sheets).feasible)
        if not any(flaws):
            return sheets
        attempts.append((flaws, sheets))
    return min(attempts, key=lambda attempt: attempt[0])[1]
