"""Incentives on a grid: can one seat gain by lying, at some profile or on average?"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount, show_amount
from arena.core.data import Json
from arena.core.direct import AnyDirect
from arena.economics.deviations import best_deviation
from arena.economics.flaws import Flaw, spelled
from arena.economics.grids import Integers, Outcomes, SeatTable, as_integers

_LIES_AT_A_PROFILE = 100


class Regrets(NamedTuple):
    largest: list[Amount]
    """For each seat, the most that it gains by a lie at any profile."""
    manipulable_profiles: int
    flaw: Flaw | None


def _menus(reached: NDArray[np.int32]) -> NDArray[np.int32]:
    """For each profile of the others, the shares on offer. There are few, so few are compared."""
    ordered = np.sort(reached, axis=0)
    ranks = np.zeros(ordered.shape, dtype=np.int32)
    np.cumsum(ordered[1:] != ordered[:-1], axis=0, out=ranks[1:])
    menus = np.tile(ordered[0], (ranks.max() + 1, 1))
    np.put_along_axis(menus, ranks, ordered, axis=0)
    return menus


def _regret(table: SeatTable) -> Integers:
    truthful = np.take_along_axis(table.utilities, table.reached, axis=1)
    best = truthful.copy()
    for menu in _menus(table.reached):
        np.maximum(best, table.utilities[:, menu], out=best)
    regret: Integers = best - truthful
    return regret


def _best_lie(outcomes: Outcomes, seat: int, profile: int) -> Flaw:
    mechanism, reports = outcomes.mechanism, outcomes.profile(profile)
    values, honest = reports[seat], mechanism.gain(seat, reports[seat], reports)
    gains = [
        mechanism.gain(seat, values, [*reports[:seat], lie, *reports[seat + 1 :]]) - honest
        for lie in outcomes.grid[seat]
    ]
    gain = max(gains)
    return _lie_flaw(mechanism, reports, seat, outcomes.grid[seat][gains.index(gain)], gain)


def _lie_flaw(
    mechanism: AnyDirect, reports: list[Json], seat: int, lie: Json, gain: Amount
) -> Flaw:
    words = f"seat {seat} gains {show_amount(gain)} by reporting {spelled(mechanism, lie)}"
    return Flaw(
        words, reports, {"seat": seat, "deviation": mechanism.write_report(lie), "gain": gain}
    )


def dominant_strategy_regrets(outcomes: Outcomes) -> Regrets:
    is_manipulable = np.zeros(outcomes.size, dtype=bool)
    largest: list[Amount] = []
    firsts = []
    for seat in range(len(outcomes.grid)):
        table = outcomes.seat_table(seat)
        regret = _regret(table)
        largest.append(Fraction(int(regret.max()), table.scale))
        gains = outcomes.by_profile(seat, regret > 0)
        is_manipulable |= gains
        if largest[-1]:
            firsts.append((int(gains.argmax()), seat))
    flaw = _best_lie(outcomes, min(firsts)[1], min(firsts)[0]) if firsts else None
    return Regrets(largest, int(is_manipulable.sum()), flaw)


def lie_off_the_grid(outcomes: Outcomes, runs: int) -> Flaw | None:
    """Tries every legal report, or a sample of them, at profiles spread over the grid."""
    mechanism, seats = outcomes.mechanism, len(outcomes.grid)
    profiles = max(1, runs // seats // _LIES_AT_A_PROFILE)
    for number in range(outcomes.size - 1, -1, -(outcomes.size // profiles + 1)):
        reports = outcomes.profile(number)
        for seat, values in enumerate(reports):
            lie = best_deviation(mechanism, reports, seat, values, _LIES_AT_A_PROFILE)
            if lie.gain:
                return _lie_flaw(mechanism, reports, seat, lie.report, lie.gain)
    return None


def _priors(outcomes: Outcomes) -> list[Sequence[int]]:
    prior = outcomes.mechanism.prior
    return [prior(seat) or [1] * len(types) for seat, types in enumerate(outcomes.grid)]


def _chances(outcomes: Outcomes, seat: int) -> tuple[Integers, int]:
    """The weight with which each of the seat's reports brings each share, and the total weight."""
    table, priors = outcomes.seat_table(seat), _priors(outcomes)
    del priors[seat]
    total = 1
    for prior in priors:
        total *= sum(prior)
    is_small = total * (int(abs(table.utilities).max()) + 1) < 2**62
    weights = np.ones(1, dtype=np.int64 if is_small else object)
    for prior in priors:
        weights = np.multiply.outer(weights, np.array(prior, dtype=weights.dtype)).reshape(-1)
    chances = np.zeros(table.utilities.shape, dtype=weights.dtype)
    for own, reached in zip(chances, table.reached, strict=True):
        np.add.at(own, reached, weights)
    return chances, total


def _profile_with(outcomes: Outcomes, seat: int, own_type: int, others: int) -> list[object]:
    numbers = outcomes.by_own_type(seat, np.arange(outcomes.size))
    return outcomes.profile(int(numbers[own_type, others]))


def bayesian_flaw(outcomes: Outcomes) -> Flaw | None:
    """A type that gains on average by lying, when the others tell the truth. Needs a whole grid."""
    mechanism = outcomes.mechanism
    for seat, prior in enumerate(_priors(outcomes)):
        table, (chances, total) = outcomes.seat_table(seat), _chances(outcomes, seat)
        expected = table.utilities @ chances.T
        for own, row in enumerate(expected):
            lie = int(row.argmax())
            if prior[own] and row[lie] > row[own]:
                gain = Fraction(int(row[lie] - row[own]), total * table.scale)
                by_others = table.utilities[own, table.reached[[lie, own]]]
                others = int((by_others[0] - by_others[1]).argmax())
                values, report = outcomes.grid[seat][own], outcomes.grid[seat][lie]
                words = (
                    f"seat {seat} with {spelled(mechanism, values)} gains {show_amount(gain)} on "
                    f"average by reporting {spelled(mechanism, report)}, as it does"
                )
                facts = {"deviation": mechanism.write_report(report), "expected_gain": gain}
                return Flaw(
                    words, _profile_with(outcomes, seat, own, others), {"seat": seat, **facts}
                )
    return None


def _surpluses(outcomes: Outcomes, seat: int) -> tuple[Integers, int]:
    """Utility above the outside option, by type and by share that the truth brings."""
    table, types = outcomes.seat_table(seat), outcomes.grid[seat]
    rows: list[list[Amount]] = [[0] * len(table.shares) for _ in types]
    for own, values in enumerate(types):
        for number in np.unique(table.reached[own]).tolist():
            outside = outcomes.mechanism.outside_option(seat, values, table.shares[number])
            rows[own][number] = Fraction(int(table.utilities[own, number]), table.scale) - outside
    return as_integers(rows)


def rationality_flaw(outcomes: Outcomes) -> Flaw | None:
    """A seat that tells the truth and ends below its outside option."""
    for seat in range(len(outcomes.grid)):
        surpluses, scale = _surpluses(outcomes, seat)
        if surpluses.min() < 0:
            by_own_type = np.take_along_axis(surpluses, outcomes.seat_table(seat).reached, axis=1)
            by_profile = outcomes.by_profile(seat, by_own_type)
            profile = int((by_profile < 0).argmax())
            loss = Fraction(-int(by_profile[profile]), scale)
            words = f"seat {seat} tells the truth and loses {show_amount(loss)}"
            return Flaw(words, outcomes.profile(profile), {"seat": seat, "loss": loss})
    return None


def interim_rationality_flaw(outcomes: Outcomes) -> Flaw | None:
    """A type that tells the truth and loses on average. Needs a whole grid."""
    for seat, prior in enumerate(_priors(outcomes)):
        (surpluses, scale), (chances, total) = _surpluses(outcomes, seat), _chances(outcomes, seat)
        for own, expected in enumerate((surpluses.astype(object) * chances).sum(axis=1)):
            if prior[own] and expected < 0:
                loss = Fraction(-int(expected), total * scale)
                others = int(surpluses[own, outcomes.seat_table(seat).reached[own]].argmin())
                values = spelled(outcomes.mechanism, outcomes.grid[seat][own])
                words = (
                    f"seat {seat} with {values} loses {show_amount(loss)} on average, as it does"
                )
                facts = {"seat": seat, "expected_loss": loss}
                return Flaw(words, _profile_with(outcomes, seat, own, others), facts)
    return None
