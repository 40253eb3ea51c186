"""Searches a grid for a type to which the truth is not obviously the best report."""

from fractions import Fraction

import numpy as np

from arena.core.amounts import Amount, show_amount
from arena.economics.incentives.counterexample import Counterexample, spelled_move, written
from arena.economics.incentives.grids import Outcomes


def obvious_flaw(outcomes: Outcomes) -> Counterexample | None:
    """Find a type whose worst case for the truth is below its best case for a lie (Li 2017).

    The two cases may differ in what the others do and in the draws.
    """
    mechanism, shares = outcomes.mechanism, outcomes.shares
    for seat in outcomes.seats_with_types:
        axis, got = outcomes.grid[seat], outcomes.numbers[:, seat]
        moves = outcomes.move_at(seat, outcomes.row_profiles).astype(np.int64)
        codes, rows = np.unique(got.astype(np.int64) * len(axis.moves) + moves, return_index=True)
        rows_by_move: dict[int, dict[int, int]] = {}
        for code, row in zip(codes.tolist(), rows.tolist(), strict=True):
            share, move = divmod(code, len(axis.moves))
            rows_by_move.setdefault(share, {})[move] = row
        for own, values in enumerate(axis.moves[: axis.types]):
            truths: list[tuple[Amount, int]] = []
            lies: list[tuple[Amount, int]] = []
            for share, by_move in rows_by_move.items():
                utility = mechanism.utility(seat, values, shares[share])
                truths += [(utility, by_move[own])] if own in by_move else []
                # As for a dominant strategy, staying out is a lie only where it is rewarded.
                is_rewarded = utility > mechanism.outside_option(seat, values, shares[share])
                lying = (m for m in by_move if m != own and (is_rewarded or m < axis.reports))
                if (lie := next(lying, None)) is not None:
                    lies.append((utility, by_move[lie]))
            if lies and max(lies)[0] > min(truths)[0]:
                return _flaw(outcomes, seat, min(truths), max(lies, key=lambda each: each[0]))
    return None


def _flaw(
    outcomes: Outcomes, seat: int, worst: tuple[Amount, int], best: tuple[Amount, int]
) -> Counterexample:
    mechanism = outcomes.mechanism
    honest, lying = (outcomes.profile(int(outcomes.row_profiles[row])) for _, row in (worst, best))
    words = (
        f"by {spelled_move(mechanism, lying[seat])}, seat {seat} gets {show_amount(best[0])} at "
        f"best, but the truth can bring it only {show_amount(worst[0])}, as it does"
    )
    facts = {
        "seat": seat,
        "deviation": written(mechanism, lying[seat]),
        "gain": Fraction(best[0] - worst[0]),
        "best_case": [written(mechanism, report) for report in lying],
    }
    return Counterexample(words, honest, facts, outcomes.shows_row(worst[1]))
