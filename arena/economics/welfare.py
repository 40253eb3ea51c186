"""What a rule does with true reports: its budget, its efficiency and its own audits."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

import numpy as np

from arena.core.amounts import Amount, show_amount
from arena.core.data import Json
from arena.core.direct import Audit
from arena.economics.flaws import Flaw, spelled_json
from arena.economics.grids import Integers, Outcomes, as_integers


def deficit_flaw(outcomes: Outcomes) -> Flaw | None:
    (payments,), scale = as_integers([[share.payment or 0 for share in outcomes.shares]])
    totals = sum(payments[numbers] for numbers in outcomes.numbers.T)
    profile = int(np.argmax(totals < 0))
    deficit = Fraction(-int(np.asarray(totals)[profile]), scale)
    if deficit <= 0:
        return None
    words = f"it pays out {show_amount(deficit)} more than it takes in"
    return Flaw(words, outcomes.profile(profile), {"deficit": deficit})


class _Worths:
    """What allocations are worth to each seat, by profile, on one scale."""

    def __init__(self, outcomes: Outcomes, feasible: Sequence[Sequence[Json]]) -> None:
        self._outcomes = outcomes
        self._rows: dict[tuple[int, str], int] = {}
        self._types = [
            outcomes.type_at(s, np.arange(outcomes.size)) for s in range(len(outcomes.grid))
        ]
        longest = max(map(len, outcomes.grid))
        rows: list[list[Amount]] = []
        for seat, types in enumerate(outcomes.grid):
            made = (share.allocation for share in outcomes.seat_table(seat).shares)
            for allocation in (*made, *(each[seat] for each in feasible)):
                if self._rows.setdefault((seat, repr(allocation)), len(rows)) == len(rows):
                    worths = [
                        outcomes.mechanism.worth(seat, values, allocation) for values in types
                    ]
                    rows.append(worths + [0] * (longest - len(types)))
        self._table, self.scale = as_integers(rows)

    def of(self, seat: int, allocation: Json) -> Integers:
        worths: Integers = self._table[self._rows[seat, repr(allocation)]][self._types[seat]]
        return worths

    def as_made(self, seat: int) -> Integers:
        table = self._outcomes.seat_table(seat)
        rows = np.array([self._rows[seat, repr(share.allocation)] for share in table.shares])
        made = self._outcomes.by_profile(seat, rows[table.reached])
        worths: Integers = self._table[made, self._types[seat]]
        return worths


def efficiency_flaw(outcomes: Outcomes, feasible: Sequence[Sequence[Json]]) -> Flaw | None:
    """An allocation of more total worth or, without money, a Pareto improvement."""
    worths, seats = _Worths(outcomes, feasible), range(len(outcomes.grid))
    made = [worths.as_made(seat) for seat in seats]
    found = []
    for other in feasible:
        gain, is_fair = np.zeros_like(made[0]), np.ones(outcomes.size, dtype=bool)
        for seat in seats:
            change = worths.of(seat, other[seat]) - made[seat]
            gain += change
            if not outcomes.has_money:
                is_fair &= change >= 0
        is_better = (gain > 0) & is_fair
        profile = int(is_better.argmax())
        if is_better[profile]:
            found.append((profile, -int(gain[profile]), list(other)))
    if not found:
        return None
    profile, lost, other = min(found, key=lambda each: each[:2])
    how = "better for some seat and worse for none"
    if outcomes.has_money:
        how = f"worth {show_amount(Fraction(-lost, worths.scale))} more"
    chosen = spelled_json(outcomes.allocation(profile))
    words = f"it allocates {chosen}, though {spelled_json(other)} is {how},"
    return Flaw(words, outcomes.profile(profile), {"better_allocation": other})


def audit_flaw(outcomes: Outcomes, audit: Audit) -> Flaw | None:
    for number, profile in enumerate(product(*outcomes.grid)):
        if words := audit(profile, outcomes.allocation(number)):
            return Flaw(words, profile, {})
    return None
