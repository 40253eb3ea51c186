"""The search for a better report in a one-shot mechanism, with the others' held fixed."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.core.data import Json
from arena.core.direct import AnyDirect
from arena.core.draws import Stream

SEARCH_BUDGET = 1_500_000
"""Work for one search over all seats, in units of `rule_cost`. A count gives one answer on
every machine, which a time limit would not."""

COST_OF_A_CALL = 20
# A sample proves nothing however large it is, so it gets only a tenth of the budget, and this.
_FEWEST_SAMPLED = 20


class Deviation(NamedTuple):
    gain: Amount
    """Never below 0. When it is 0, `report` is the report that was made."""
    report: Json
    utility: Amount
    """Of the report that was made."""
    tried: int
    size: int

    @property
    def is_exhaustive(self) -> bool:
        return self.tried == self.size


def tries_per_seat(mechanism: AnyDirect, reports: Sequence[Json]) -> int:
    return SEARCH_BUDGET // mechanism.seats // (mechanism.rule_cost(reports) + COST_OF_A_CALL)


def best_deviation(
    mechanism: AnyDirect, reports: Sequence[Json], seat: int, values: Json, tries: int
) -> Deviation:
    """The seat's best report among all of them if `tries` allows, and otherwise in a sample."""
    space = mechanism.space(seat)
    tried = space.size if space.size <= tries else min(tries, tries // 10 + _FEWEST_SAMPLED)
    candidates: Iterable[Json]
    if tried == space.size:
        candidates = map(space.at, range(space.size))
    else:
        stream = Stream(b"deviations", str(seat))
        sampled = (space.at(stream.integer(0, space.size - 1)) for _ in range(tried))
        likely = mechanism.likely_deviations(seat, reports)
        candidates = islice(chain([values], likely, sampled), tried)
    changed = list(reports)
    utility = best = mechanism.gain(seat, values, reports)
    best_report = reports[seat]
    for candidate in candidates:
        changed[seat] = candidate
        reached = mechanism.gain(seat, values, changed)
        if reached > best:
            best, best_report = reached, candidate
    return Deviation(best - utility, best_report, utility, tried, space.size)
