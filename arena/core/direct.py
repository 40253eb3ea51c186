"""One-shot mechanisms: every seat sends one sealed report, and a rule does the rest."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from arena.core.amounts import Amount
from arena.core.data import Json, JsonObject
from arena.core.draws import Draws
from arena.core.errors import IllegalMove, InputError
from arena.core.mechanism import Mechanism, P, Settlement, Share

R = TypeVar("R")

Clearing = tuple[Sequence[Json], Sequence[Amount] | None]
"""Each seat's allocation, and each seat's payment (None where there is no money)."""


@dataclass(frozen=True)
class Space(Generic[R]):
    """Reports numbered from 0, for spaces too large to list."""

    size: int
    at: Callable[[int], R]


@dataclass
class Sealed(Generic[R]):
    reports: list[R | None] | None = None


class Direct(Mechanism[P, R, Sealed[R], R | None]):
    """Write `rule`, `worth` and `reports`; turns, sealing and searches come with them.

    A report is JSON of the same form as a seat's values. A seat that stays out reports None.
    """

    family = "direct"
    baseline = "truthful"
    seat_range = (1, 100)
    default_seats = 3
    silence = "the seat stays out"
    allows_own_values = True
    report_key: ClassVar[str] = "bid"

    @abstractmethod
    def rule(self, reports: Sequence[R | None]) -> Clearing: ...

    @abstractmethod
    def worth(self, seat: int, values: R, allocation: Json) -> Amount:
        """What an allocation is worth to the seat, before payment."""

    @abstractmethod
    def reports(self, seat: int) -> Sequence[R] | Space[R]:
        """The reports that searches try."""

    def rule_cost(self, reports: Sequence[R | None]) -> int:
        """Roughly the work of one call of `rule`, where ranking one bid is 1."""
        return self.seats

    def likely_deviations(self, seat: int, reports: Sequence[R | None]) -> Iterable[R]:
        """What to try first when there are too many reports to try them all."""
        return ()

    def space(self, seat: int) -> Space[R]:
        reports = self.reports(seat)
        return reports if isinstance(reports, Space) else Space(len(reports), reports.__getitem__)

    def report_schema(self, seat: int) -> JsonObject:
        reports = self.reports(seat)
        if isinstance(reports, range) and reports.step == 1:
            return {"type": "integer", "minimum": reports[0], "maximum": reports[-1]}
        space = self.space(seat)
        return {"enum": [space.at(index) for index in range(space.size)]}

    def read_report(self, seat: int, report: Json) -> R:
        """Check a report. Override this and `report_schema` unless `reports` lists them all."""
        reports = self.reports(seat)
        if isinstance(reports, range):
            if type(report) is not int or report not in reports:
                steps = f" in steps of {reports.step}" if reports.step > 1 else ""
                raise InputError(f"expected an integer from {reports[0]} to {reports[-1]}{steps}")
        elif repr(report) not in map(repr, self.report_schema(seat)["enum"]):  # true is not 1
            raise InputError("expected one of the reports that action_schema lists")
        checked: R = report
        return checked

    def gain(self, seat: int, values: R, reports: Sequence[R | None]) -> Amount:
        """The seat's utility if these were the reports."""
        return self.utility(seat, values, Settlement(*self.rule(reports)).share(seat))

    def rules(self) -> str:
        key = self.report_key
        return (
            f"{self.summary()} There are {self.seats} seats. `values` in your view is private to "
            f'you. Everyone sends one sealed action, {{"{key}": ...}}; {{"{key}": null}} stays out.'
        )

    def deal(self, draws: Draws) -> Sequence[Json]:
        spaces = map(self.space, range(self.seats))
        return [
            space.at(draws.private(f"values/{seat}").integer(0, space.size - 1))
            for seat, space in enumerate(spaces)
        ]

    def read_values(self, seat: int, values: Json) -> R:
        return self.read_report(seat, values)

    def start(self, values: Sequence[R | None], draws: Draws) -> Sealed[R]:
        return Sealed()

    def actors(self, state: Sealed[R]) -> Sequence[int]:
        return range(self.seats) if state.reports is None else ()

    def view(self, state: Sealed[R], seat: int) -> JsonObject:
        return {}

    def action_schema(self, seat: int, view: JsonObject) -> JsonObject:
        report = self.report_schema(seat)
        if "enum" in report:
            report = {**report, "enum": [*report["enum"], None]}
        else:
            report = {**report, "type": [report["type"], "null"]}
        return {
            "type": "object",
            "properties": {self.report_key: report},
            "required": [self.report_key],
            "additionalProperties": False,
        }

    def example_action(self, seat: int, view: JsonObject) -> JsonObject:
        return {self.report_key: self.space(seat).at(0)}

    def default_action(self, state: Sealed[R], seat: int) -> JsonObject:
        return {self.report_key: None}

    def read(self, state: Sealed[R], seat: int, action: JsonObject) -> R | None:
        if action.keys() != {self.report_key}:
            raise IllegalMove(f'an action has exactly one key, "{self.report_key}"')
        report = action[self.report_key]
        try:
            return None if report is None else self.read_report(seat, report)
        except InputError as error:
            raise IllegalMove(f"{self.report_key}: {error}") from None

    def apply(self, state: Sealed[R], actions: Mapping[int, R | None], draws: Draws) -> None:
        state.reports = list(actions.values())

    def settle(self, state: Sealed[R]) -> Settlement:
        assert state.reports is not None
        return Settlement(*self.rule(state.reports))

    def utility(self, seat: int, values: R, share: Share) -> Amount:
        return self.worth(seat, values, share.allocation) - (share.payment or 0)

    def metrics(self, state: Sealed[R], values: Sequence[R | None]) -> JsonObject:
        settlement = self.settle(state)
        metrics: JsonObject = {}
        if settlement.payments is not None:
            metrics["revenue"] = sum(settlement.payments)
        known = [seat_values for seat_values in values if seat_values is not None]
        if len(known) == self.seats:
            metrics["welfare"] = sum(
                self.worth(seat, seat_values, settlement.share(seat).allocation)
                for seat, seat_values in enumerate(known)
            )
        return metrics


AnyDirect = Direct[Any, Any]
