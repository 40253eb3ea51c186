"""Chooses the grids that a certificate's budget allows, and says what they leave out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import prod

from arena.core.data import Json, exact
from arena.core.direct import as_space
from arena.core.draws import Stream
from arena.core.errors import InputError
from arena.core.mechanism import Settlement
from arena.economics.incentives.chance import Unsearchable
from arena.economics.incentives.counterexample import written
from arena.economics.incentives.deviations import COST_OF_A_CALL
from arena.economics.incentives.grids import Grid, Outcomes, sampled_grids, whole_grid
from arena.economics.incentives.sealed_round import SealedRound, overrides, play
from arena.verifier.counterexample_seeds import seeded_draws

COMPARISONS_PER_UNIT = 10

_SAMPLE_SHARE = 10
_SAMPLE_WIDTH = 5
_MOST_SAMPLED_GRIDS = 400
_PROFILES_PRICED = 12
_PROFILES_PLAYED = 120
_REPORTS_READ = 30_000
_ROWS_RUN_AGAIN = 2000
_COST_OF_PLAY = 60
"""What running the steps of play adds to a call of the rule."""


def _shares_in(settlement: Settlement, seats: int) -> list[Json]:
    return [settlement.share(seat)[:2] for seat in range(seats)]


def _tabulated(outcomes: Outcomes, profile: int) -> list[list[Json]]:
    """Each seat's allocation and payment, for each way in which the draws can fall."""
    return [[share[:2] for share in outcomes.row_shares(row)] for row in outcomes.rows_of(profile)]


class SearchPlan:
    """A plan of what to search: the widest grid that the budget allows, or a sample of grids."""

    def __init__(self, sealed: SealedRound, budget: int, compares_pairs: bool = False) -> None:
        self._sealed, mechanism = sealed, sealed.mechanism
        spaces = [as_space(mechanism.types(seat)) for seat in range(mechanism.seats)]
        types = [space.size for space in spaces]
        reports = [max(size, mechanism.space(seat).size) for seat, size in enumerate(types)]
        last = [space.at(space.size - 1) for space in spaces]
        run_cost = (
            COST_OF_A_CALL + mechanism.rule_cost(last) + _COST_OF_PLAY * (not sealed.is_plain)
        )
        rule_cost = run_cost * self._mean_runs()
        self._most_rows = 4 * budget // run_cost

        def cost_of_a_profile(width: int) -> int:
            if compares_pairs:
                return rule_cost + mechanism.seats * width**2
            return max(rule_cost, width // COMPARISONS_PER_UNIT)

        def fits(sizes: Sequence[int]) -> bool:
            widest = max(sizes)
            return prod(sizes) * cost_of_a_profile(widest) <= budget and widest**2 * 20 <= budget

        self.is_whole = fits(types)
        """Whether every profile of types is searched."""
        self.has_absences = not self.is_whole or fits([size + 1 for size in types])
        has_other_reports = reports != types
        self.has_every_report = not has_other_reports or fits([size + 1 for size in reports])
        self.total = prod(size + 1 for size in reports)
        """All the profiles of listed reports and absences."""
        affordable = budget // _SAMPLE_SHARE // cost_of_a_profile(_SAMPLE_WIDTH + 1)
        self._width = _SAMPLE_WIDTH if affordable >= 4 * (_SAMPLE_WIDTH + 1) ** 3 else 2
        self._samples = min(max(affordable // (self._width + 1) ** 3, 2), _MOST_SAMPLED_GRIDS)
        if not self.is_whole and 2 * 2**3 * rule_cost > budget:
            raise InputError(
                "one run of this rule costs too much to search; use smaller parameters"
            )
        self._grids = 1 if self.is_whole else self._samples
        self.spare_runs = budget // _SAMPLE_SHARE // rule_cost // self._grids
        self.whole_size = prod(
            size + self.has_absences for size in (reports if self.has_every_report else types)
        )
        self.searched = self.searched_types = 0
        self.draws_matter = self.has_money = False
        self.dealt_outside_types = sealed.dealing.outside_types()

    def _mean_runs(self) -> int:
        """How often the rule has to run at a profile, to cover its draws."""
        sealed, stream = self._sealed, Stream(b"prices", "")
        if sealed.is_plain:
            return 1
        spaces = [as_space(sealed.mechanism.types(seat)) for seat in range(sealed.mechanism.seats)]
        runs = 0
        for _ in range(_PROFILES_PRICED):
            runs += sealed.runs_needed([s.at(stream.integer(0, s.size - 1)) for s in spaces])
        return -(-runs // _PROFILES_PRICED)

    def outcomes(self, always: Sequence[int] = ()) -> Iterator[Outcomes]:
        grids: Iterable[Grid] = (
            [whole_grid(self._sealed, self.has_every_report, self.has_absences)]
            if self.is_whole
            else islice(sampled_grids(self._sealed, self._width, always), self._samples)
        )
        for grid in grids:
            outcomes = Outcomes(self._sealed, grid, self._most_rows)
            if self._sealed.is_users:
                self._run_again(outcomes)
                self._compare_with_play(outcomes)
            self.searched += outcomes.size
            self.searched_types += prod(axis.types for axis in grid)
            self.draws_matter |= outcomes.draws_matter
            self.has_money |= outcomes.has_money
            before = self._snapshot(outcomes)
            yield outcomes
            if self._snapshot(outcomes) != before:
                raise Unsearchable(
                    "an audit, `worth` or `utility` changes its arguments; make it work on a copy"
                )

    def _snapshot(self, outcomes: Outcomes) -> str:
        return repr((outcomes.grid, outcomes.shares)) if self._sealed.is_users else ""

    def _run_again(self, outcomes: Outcomes) -> None:
        """Runs profiles backwards, since state that goes round in a cycle may look unchanged."""
        sealed, rows = self._sealed, len(outcomes.numbers)
        if not self.searched:
            sealed.has_changed()
        step = rows * self._grids // _ROWS_RUN_AGAIN + 1
        for number in range(outcomes.size - 1, -1, -step):
            reports = outcomes.profile(number)
            again = sealed.lottery(reports).settlements
            if [_shares_in(each, len(reports)) for each in again] != _tabulated(outcomes, number):
                raise sealed.unrepeatable(reports)

    def _compare_with_play(self, outcomes: Outcomes) -> None:
        """Plays some profiles as real matches, in another order and on a new instance too."""
        sealed, mechanism = self._sealed, self._sealed.mechanism
        instances = mechanism, type(mechanism)(mechanism.params, mechanism.seats)
        # Reading a report may mean looking through the whole list of them.
        lists = (mechanism.reports(seat) for seat in range(mechanism.seats))
        reading = sum(as_space(each).size for each in lists if not isinstance(each, range))
        affordable = min(_PROFILES_PLAYED, _REPORTS_READ // (reading + 1))
        wanted, stream = affordable // self._grids + 1, Stream(b"profiles", "")
        numbers = (
            range(outcomes.size - 1, -1, -1)
            if outcomes.size <= wanted
            else [stream.integer(0, outcomes.size - 1) for _ in range(wanted)]
        )
        for seed, number in enumerate(numbers):
            rules, reports, draws = (
                instances[seed % 2],
                outcomes.profile(number),
                seeded_draws(seed),
            )
            values = exact([written(rules, axis.moves[0]) for axis in outcomes.grid])
            if overrides(rules, "deal") or seed < 2:
                with suppress(InputError):  # there may be too many values to deal from
                    values = exact(rules.deal(draws))
            settlement = rules.settle(play(rules, values, reports, draws).state)
            if _shares_in(settlement, rules.seats) not in _tabulated(outcomes, number):
                raise sealed.unrepeatable(reports)
