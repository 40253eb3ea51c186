"""Searches a grid for a seat that gains by lying, or that loses by telling the truth."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.amounts import Amount, show_amount
from arena.core.data import Json
from arena.core.draws import Draws
from arena.core.mechanism import Share
from arena.economics.incentives.chance import Unsearchable, can_coincide
from arena.economics.incentives.counterexample import Counterexample, spelled, spelled_move, written
from arena.economics.incentives.deviations import SeatSearch
from arena.economics.incentives.grids import Integers, Outcomes, Prospect, as_integers

_LIES_AT_A_PROFILE = 100


class Regrets(NamedTuple):
    """The most that lies gain on a grid, on average over any draws."""

    largest: list[Amount]
    """For each seat, the most that it gains by a lie, whatever the others do."""
    largest_among_types: list[Amount]
    """The same, where every seat takes part and the others report types."""
    manipulable_profiles: int
    """Of those in which every seat takes part and reports a type."""
    flaw: Counterexample | None


def _menus(reached: NDArray[np.int32]) -> NDArray[np.int32]:
    """For each profile of the others, the few different prospects on offer."""
    ordered = np.sort(reached, axis=0)
    ranks = np.zeros(ordered.shape, dtype=np.int32)
    np.cumsum(ordered[1:] != ordered[:-1], axis=0, out=ranks[1:])
    menus = np.tile(ordered[0], (ranks.max() + 1, 1))
    np.put_along_axis(menus, ranks, ordered, axis=0)
    return menus


def _surplus(outcomes: Outcomes, seat: int, own: int) -> Callable[[Share], Amount]:
    """What a share is worth to one type, above its outside option."""
    mechanism, values = outcomes.mechanism, outcomes.grid[seat].moves[own]
    utility, outside = mechanism.utility, mechanism.outside_option
    return lambda share: utility(seat, values, share) - outside(seat, values, share)


def _mean_surpluses(outcomes: Outcomes, seat: int, stays_out: bool = False) -> tuple[Integers, int]:
    """By type and by each prospect that the truth brings, or that staying out does."""
    table = outcomes.seat_table(seat)
    rows: list[list[Amount]] = [[0] * len(table.prospects) for _ in table.utilities]
    for own, row in enumerate(rows):
        surplus = _surplus(outcomes, seat, own)
        for number in np.unique(table.reached[-1 if stays_out else own]).tolist():
            row[number] = outcomes.mean(table.prospects[number], surplus)
    return as_integers(rows)


def _rewards_for_staying_out(outcomes: Outcomes, seat: int) -> NDArray[np.bool_] | None:
    """By type and by the others' profile, whether staying out beats the outside option.

    Only then is it a lie. Wanting the outside option itself is a matter of rationality.
    """
    if outcomes.grid[seat].moves[-1] is not None:
        return None
    is_rewarded = _mean_surpluses(outcomes, seat, stays_out=True)[0] > 0
    return is_rewarded[:, outcomes.seat_table(seat).reached[-1]] if is_rewarded.any() else None


def _regret(outcomes: Outcomes, seat: int) -> Integers:
    table, axis = outcomes.seat_table(seat), outcomes.grid[seat]
    truthful = np.take_along_axis(table.utilities, table.reached[: axis.types], axis=1)
    best = truthful.copy()
    for menu in _menus(table.reached[: axis.reports]):
        np.maximum(best, table.utilities[:, menu], out=best)
    if (is_rewarded := _rewards_for_staying_out(outcomes, seat)) is not None:
        np.maximum(best, table.utilities[:, table.reached[-1]], out=best, where=is_rewarded)
    regret: Integers = best - truthful
    return regret


def _lie_flaw(
    outcomes: Outcomes, reports: list[Json], seat: int, lie: Json, gain: Amount
) -> Counterexample:
    mechanism, mean = outcomes.mechanism, " on average over the draws" * outcomes.draws_matter
    words = f"seat {seat} gains {show_amount(gain)}{mean} by {spelled_move(mechanism, lie)}"
    return Counterexample(
        words, reports, {"seat": seat, "deviation": written(mechanism, lie), "gain": Fraction(gain)}
    )


def _best_lie(outcomes: Outcomes, seat: int, profile: int, gain: Amount) -> Counterexample:
    """The lie that the table promises, found again by running the rule."""
    reports = outcomes.profile(profile)
    search = SeatSearch(outcomes.sealed, reports, seat, reports[seat])
    honest = search.utility(reports[seat])
    for lie in outcomes.grid[seat].moves:
        if search.utility(lie) - honest == gain:
            return _lie_flaw(outcomes, reports, seat, lie, gain)
    raise outcomes.sealed.unrepeatable(reports)


def dominant_strategy_regrets(outcomes: Outcomes) -> Regrets:
    is_manipulable = np.zeros(outcomes.size, dtype=bool)
    largest: list[Amount] = [0] * len(outcomes.grid)
    among_types, firsts = list(largest), []
    for seat in outcomes.seats_with_types:
        regret, scale = _regret(outcomes, seat), outcomes.seat_table(seat).scale
        largest[seat] = Fraction(int(regret.max()), scale)
        if largest[seat]:
            regret = outcomes.by_profile(seat, regret)
            among_types[seat] = Fraction(int(regret[outcomes.all_truthful].max(initial=0)), scale)
            is_manipulable |= regret > 0
            first = outcomes.first(regret > 0)
            gain = Fraction(int(regret[first]), scale)
            firsts.append((not among_types[seat], first, seat, gain))
    flaw = None
    for _, first, seat, gain in sorted(firsts)[:1]:
        flaw = _best_lie(outcomes, seat, first, gain)
    return Regrets(largest, among_types, int((is_manipulable & outcomes.all_truthful).sum()), flaw)


def lie_off_the_grid(outcomes: Outcomes, runs: int) -> Counterexample | None:
    """Tries every listed report, or a sample of them, at profiles spread over the grid."""
    profiles = max(1, runs // len(outcomes.grid) // _LIES_AT_A_PROFILE)
    numbers = np.flatnonzero(outcomes.all_truthful)[::-1]
    for number in numbers[:: len(numbers) // profiles + 1].tolist():
        reports = outcomes.profile(number)
        for seat, values in enumerate(reports):
            lie = SeatSearch(outcomes.sealed, reports, seat, values).best_lie(_LIES_AT_A_PROFILE)
            if lie.gain:
                return _lie_flaw(outcomes, reports, seat, lie.report, lie.gain)
    return None


def lies_under_some_draw(outcomes: Outcomes, most_compared: int) -> Iterator[Counterexample]:
    """Lies that may pay once the draws are known. If there is none, no lie pays under any draw.

    Where two reports lead to different draws, it cannot be told here which fall together. So each
    flaw counts only once a seed is found for which its `shows_under` is true.
    """
    coincide, compared = cache(can_coincide), 0

    def pairs(truth: Prospect, lie: Prospect) -> Iterable[tuple[int, int]]:
        nonlocal compared
        is_alike = truth.paths is lie.paths
        compared += len(truth.paths) * (1 if is_alike else len(lie.paths))
        if compared > most_compared:
            raise Unsearchable("there are too many lies to try each under every draw")
        if is_alike:
            return zip(truth.shares, lie.shares, strict=True)
        return (
            (honest, lying)
            for one, honest in zip(*truth, strict=True)
            for another, lying in zip(*lie, strict=True)
            if coincide(one, another)
        )

    for seat in outcomes.seats_with_types:
        table, axis = outcomes.seat_table(seat), outcomes.grid[seat]
        width = len(table.prospects)
        shares = np.unique(outcomes.numbers[:, seat]).tolist()
        on_offer = [(_menus(table.reached[: axis.reports]), False)]
        on_offer += [(table.reached[-1:], True)] * (axis.moves[-1] is None)
        for own, values in enumerate(axis.moves[: axis.types]):
            worth = {
                n: outcomes.mechanism.utility(seat, values, outcomes.shares[n]) for n in shares
            }
            surplus = _surplus(outcomes, seat, own)
            for offers, stays_out in on_offer:
                codes = table.reached[own].astype(np.int64) * width + offers
                for code, place in zip(*np.unique(codes, return_index=True), strict=True):
                    truth, lied = divmod(int(code), width)
                    if truth != lied and any(
                        worth[lying] > worth[honest]
                        and (not stays_out or surplus(outcomes.shares[lying]) > 0)
                        for honest, lying in pairs(table.prospects[truth], table.prospects[lied])
                    ):
                        others = int(place) % offers.shape[1]
                        move = -1 if stays_out else (table.reached[:, others] == lied).argmax()
                        profile = outcomes.profile(outcomes.profile_at(seat, own, others))
                        yield _lie_under_draws(outcomes, profile, seat, axis.moves[move], surplus)


def _lie_under_draws(
    outcomes: Outcomes,
    reports: list[Json],
    seat: int,
    lie: Json,
    surplus: Callable[[Share], Amount],
) -> Counterexample:
    sealed, mechanism = outcomes.sealed, outcomes.mechanism

    def pays(draws: Draws) -> bool:
        search = SeatSearch(sealed, reports, seat, reports[seat], draws)
        lied = sealed.settle([*reports[:seat], lie, *reports[seat + 1 :]], draws).share(seat)
        is_a_lie = lie is not None or surplus(lied) > 0
        return is_a_lie and search.utility(lie) > search.utility(reports[seat])

    words = f"seat {seat} gains by {spelled_move(mechanism, lie)}"
    return Counterexample(
        words, reports, {"seat": seat, "deviation": written(mechanism, lie)}, pays
    )


def _priors(outcomes: Outcomes) -> list[list[int]]:
    """A weight for each move. Only types are dealt."""
    priors = []
    for seat, axis in enumerate(outcomes.grid):
        weights: Sequence[int] = outcomes.mechanism.prior(seat) or [1] * axis.types
        priors.append([*weights, *[0] * (len(axis.moves) - len(weights))])
    return priors


def _chances(outcomes: Outcomes, seat: int) -> tuple[Integers, Integers, int]:
    """The weight of each prospect by the seat's move, of each profile of the others, and in all."""
    table, priors = outcomes.seat_table(seat), _priors(outcomes)
    del priors[seat]
    total = prod(map(sum, priors))
    is_small = total * (int(abs(table.utilities).max()) + 1) < 2**62
    weights = np.ones(1, dtype=np.int64 if is_small else object)
    for prior in priors:
        weights = np.multiply.outer(weights, np.array(prior, dtype=weights.dtype)).reshape(-1)
    chances = np.zeros((len(table.reached), len(table.prospects)), dtype=weights.dtype)
    for own, reached in zip(chances, table.reached, strict=True):
        np.add.at(own, reached, weights)
    return chances, weights, total


def _profile_of_most(
    outcomes: Outcomes, seat: int, own: int, by_others: Integers, weights: Integers
) -> list[Json]:
    """Of the profiles that can be dealt, the one with the largest figure."""
    dealt = np.flatnonzero(weights)
    return outcomes.profile(outcomes.profile_at(seat, own, int(dealt[by_others[dealt].argmax()])))


def bayesian_flaw(outcomes: Outcomes) -> Counterexample | None:
    """A type that gains on average by lying, when the others tell the truth. Needs a whole grid."""
    mechanism = outcomes.mechanism
    for seat, prior in enumerate(_priors(outcomes)):
        table, axis = outcomes.seat_table(seat), outcomes.grid[seat]
        chances, weights, total = _chances(outcomes, seat)
        is_rewarded = np.zeros(axis.types, dtype=bool)
        if axis.moves[-1] is None:
            surpluses = _mean_surpluses(outcomes, seat, stays_out=True)[0]
            is_rewarded = (surpluses.astype(object) * chances[-1]).sum(axis=1) > 0
        for own, row in enumerate(table.utilities @ chances.T):
            lie = int(row[: None if is_rewarded[own] else axis.reports].argmax())
            if prior[own] and row[lie] > row[own]:
                gain = Fraction(int(row[lie] - row[own]), total * table.scale)
                lying, honest = table.utilities[own, table.reached[[lie, own]]]
                values, report = axis.moves[own], axis.moves[lie]
                words = (
                    f"with a true value of {spelled(mechanism, values)}, seat {seat} gains "
                    f"{show_amount(gain)} on average "
                    f"by {spelled_move(mechanism, report)}. For example, it gains"
                )
                facts = {"deviation": written(mechanism, report), "expected_gain": gain}
                profile = _profile_of_most(outcomes, seat, own, lying - honest, weights)
                return Counterexample(words, profile, {"seat": seat, **facts})
    return None


def rationality_flaw(outcomes: Outcomes) -> Counterexample | None:
    """A seat that tells the truth and ends below its outside option, under any draw."""
    for seat in outcomes.seats_with_types:
        table = outcomes.seat_table(seat)
        can_lose = np.zeros(table.utilities.shape, dtype=bool)
        for own, row in enumerate(can_lose):
            surplus = _surplus(outcomes, seat, own)
            for number in np.unique(table.reached[own]).tolist():
                shares = set(table.prospects[number].shares)
                row[number] = any(surplus(outcomes.shares[each]) < 0 for each in shares)
        if can_lose.any():
            by_own_type = np.take_along_axis(can_lose, table.reached[: len(can_lose)], axis=1)
            profile = outcomes.first(outcomes.by_profile(seat, by_own_type))
            surplus = _surplus(outcomes, seat, outcomes.move_at(seat, profile))
            least, worst = min(
                (surplus(outcomes.row_shares(each)[seat]), each)
                for each in outcomes.rows_of(profile)
            )
            words = f"seat {seat} tells the truth and loses {show_amount(-least)}"
            facts = {"seat": seat, "loss": Fraction(-least)}
            return Counterexample(
                words, outcomes.profile(profile), facts, outcomes.shows_row(worst)
            )
    return None


def interim_rationality_flaw(outcomes: Outcomes) -> Counterexample | None:
    """A type that tells the truth and loses on average. Needs a whole grid."""
    for seat, prior in enumerate(_priors(outcomes)):
        surpluses, scale = _mean_surpluses(outcomes, seat)
        chances, weights, total = _chances(outcomes, seat)
        by_type = (surpluses.astype(object) * chances[: len(surpluses)]).sum(axis=1)
        for own, expected in enumerate(by_type):
            if prior[own] and expected < 0:
                loss = Fraction(-int(expected), total * scale)
                losses = -surpluses[own, outcomes.seat_table(seat).reached[own]]
                values = spelled(outcomes.mechanism, outcomes.grid[seat].moves[own])
                words = (
                    f"with a true value of {values}, seat {seat} loses {show_amount(loss)} on "
                    "average. For example, it loses"
                )
                profile = _profile_of_most(outcomes, seat, own, losses, weights)
                return Counterexample(words, profile, {"seat": seat, "expected_loss": loss})
    return None
