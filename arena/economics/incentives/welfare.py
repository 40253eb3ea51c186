"""Searches a grid for a deficit, an inefficient allocation or a failed audit, under any draw."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from arena.core.amounts import Amount, show_amount
from arena.core.data import Json, JsonObject, exact
from arena.core.direct import Audit
from arena.core.errors import ArenaError, quoted
from arena.economics.incentives.chance import Unsearchable
from arena.economics.incentives.counterexample import Counterexample, spelled_json
from arena.economics.incentives.grids import Axis, Integers, Outcomes, as_integers
from arena.economics.incentives.sealed_round import SealedRound


def _flaw_at(outcomes: Outcomes, row: int, words: str, facts: JsonObject) -> Counterexample:
    profile = outcomes.profile(int(outcomes.row_profiles[row]))
    return Counterexample(words, profile, facts, outcomes.shows_row(row))


def deficit_flaw(outcomes: Outcomes) -> Counterexample | None:
    (payments,), scale = as_integers([[share.payment or 0 for share in outcomes.shares]])
    totals = np.asarray(sum(payments[numbers] for numbers in outcomes.numbers.T))
    if totals.min() >= 0:
        return None
    row = outcomes.first_row(totals < 0)
    deficit = Fraction(-int(totals[row]), scale)
    words = f"the mechanism pays out {show_amount(deficit)} more than it takes in"
    return _flaw_at(outcomes, row, words, {"deficit": deficit})


class _Worths:
    """What allocations are worth to each seat, by row, on one scale. To an absent seat, nothing."""

    def __init__(self, outcomes: Outcomes, feasible: Sequence[Sequence[Json]]) -> None:
        self._rows: dict[tuple[int, str], int] = {}
        self._moves = [
            outcomes.move_at(seat, outcomes.row_profiles) for seat in range(len(outcomes.grid))
        ]
        self._made = []
        longest = max(len(axis.moves) for axis in outcomes.grid)
        table: list[list[Amount]] = []

        def row_of(seat: int, allocation: Json) -> int:
            number = self._rows.setdefault((seat, repr(allocation)), len(table))
            if number == len(table):
                types = outcomes.grid[seat].moves[: outcomes.grid[seat].types]
                worths = [outcomes.mechanism.worth(seat, values, allocation) for values in types]
                table.append(worths + [0] * (longest - len(types)))
            return number

        for seat, numbers in enumerate(outcomes.numbers.T):
            by_share = np.zeros(len(outcomes.shares), dtype=np.int32)
            for number in np.flatnonzero(np.bincount(numbers)).tolist():
                by_share[number] = row_of(seat, outcomes.shares[number].allocation)
            self._made.append(by_share[numbers])
            for allocation in feasible:
                row_of(seat, allocation[seat])
        self._table, self.scale = as_integers(table)

    def of(self, seat: int, allocation: Json) -> Integers:
        worths: Integers = self._table[self._rows[seat, repr(allocation)]][self._moves[seat]]
        return worths

    def as_made(self, seat: int) -> Integers:
        worths: Integers = self._table[self._made[seat], self._moves[seat]]
        return worths

    def takes_part(self, seat: int, axis: Axis) -> Integers:
        """By row, whether the seat sends a report."""
        takes_part: Integers = self._moves[seat] != axis.reports
        return takes_part


def _when_all_stay_out(sealed: SealedRound) -> list[Json]:
    seats = sealed.mechanism.seats
    settlement = sealed.lottery([None] * seats).settlements[0]
    return [settlement.share(seat).allocation for seat in range(seats)]


def can_judge_absences(sealed: SealedRound, feasible: Sequence[Sequence[Json]]) -> bool:
    """Whether efficiency is asked where seats stay out, and `feasible` provides for that."""
    return not sealed.mechanism.efficiency_needs_everyone and all(
        exact(idle) in (exact(allocation[seat]) for allocation in feasible)
        for seat, idle in enumerate(_when_all_stay_out(sealed))
    )


def _given_when_out(outcomes: Outcomes, seat: int, takes_part: Integers) -> list[Json]:
    """The allocations that the rule ever gives the seat while it stays out."""
    numbers = np.unique(outcomes.numbers[~takes_part, seat])
    given = [outcomes.shares[number].allocation for number in numbers]
    return [exact(each) for each in (*given, _when_all_stay_out(outcomes.sealed)[seat])]


def efficiency_flaw(
    outcomes: Outcomes, feasible: Sequence[Sequence[Json]], is_complete: bool = False
) -> Counterexample | None:
    """An allocation of more total worth or, without money, a Pareto improvement.

    It may not trade with a seat that stays out: that seat gets only what the rule itself ever gives
    it then, such as the result of a vote. If `feasible` is said to be complete, it must hold an
    equal of each allocation that the rule makes.
    """
    if not outcomes.is_quasilinear:
        raise Unsearchable(
            "efficiency is judged by `worth`, but `utility` is not worth less payment"
        )
    worths, grid = _Worths(outcomes, feasible), outcomes.grid
    made = [worths.as_made(seat) for seat in range(len(grid))]
    needs_everyone = outcomes.mechanism.efficiency_needs_everyone
    judged = outcomes.all_truthful if needs_everyone else outcomes.truthful_or_out
    judged, found = judged[outcomes.row_profiles], []
    takes_part = [worths.takes_part(seat, axis) for seat, axis in enumerate(grid)]
    when_out = [_given_when_out(outcomes, *each) for each in enumerate(takes_part)]
    is_unlisted = outcomes.all_truthful[outcomes.row_profiles] & is_complete
    for other in feasible:
        gain, is_allowed = np.zeros_like(made[0]), judged.copy()
        for seat in range(len(grid)):
            change = worths.of(seat, other[seat]) - made[seat]
            gain += change
            if not outcomes.has_money:
                is_allowed &= change >= 0
            if exact(other[seat]) not in when_out[seat]:
                is_allowed &= takes_part[seat]
        if is_complete:
            is_unlisted &= ~((gain == 0) & is_allowed)
        is_better = (gain > 0) & is_allowed
        if is_better.any():
            row = outcomes.first_row(is_better)
            has_absence = not outcomes.all_truthful[outcomes.row_profiles[row]]
            found.append((has_absence, row, -int(gain[row]), list(other)))
    if not found and is_unlisted.any():
        chosen = spelled_json(outcomes.allocation(int(is_unlisted.argmax())))
        raise Unsearchable(
            f"the rule allocates {chosen}, which matches nothing in `allocations`. Either that "
            "allocation is not feasible, or the list is incomplete"
        )
    if not found:
        return None
    _, row, lost, other = min(found, key=lambda each: each[:3])
    how = "better for some seat and worse for none"
    if outcomes.has_money:
        how = f"worth {show_amount(Fraction(-lost, worths.scale))} more in total"
    chosen = spelled_json(outcomes.allocation(row))
    words = f"the rule allocates {chosen}, though {spelled_json(other)} is {how},"
    return _flaw_at(outcomes, row, words, {"better_allocation": other})


def audit_finding(audit: Audit, values: Sequence[Json], allocation: Sequence[Json]) -> str | None:
    """What the audit finds wrong. True and False are refused, since either could mean a flaw."""
    words: object = audit(values, allocation)
    if words is None or isinstance(words, str):
        return words
    raise ArenaError(
        f"an audit gave {quoted(words)}. It must give None if all is well, and otherwise a "
        "sentence that says what is wrong"
    )


def audit_flaw(outcomes: Outcomes, audit: Audit) -> Counterexample | None:
    """An audit takes every seat's true values, so it is run where all take part."""
    for row in np.flatnonzero(outcomes.all_truthful[outcomes.row_profiles]).tolist():
        profile = outcomes.profile(int(outcomes.row_profiles[row]))
        if words := audit_finding(audit, profile, outcomes.allocation(row)):
            return _flaw_at(outcomes, row, words, {})
    return None
