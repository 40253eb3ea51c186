"""The issues of a negotiation. A deal picks one numbered choice for each issue."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from math import prod
from operator import call
from typing import Annotated, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from arena.core.amounts import Amount, Number, read_amount, write_decimal
from arena.core.data import Json, JsonObject, Model
from arena.core.dates import day_of, write_day
from arena.core.errors import InputError, naming, quoted, unknown
from arena.core.schemas import closed_object

MAX_ISSUES = 64
MAX_OPTIONS = 2000
MAX_LABEL = 200
_MAX_STEPS = 10**12

Label = Annotated[str, Field(min_length=1, max_length=MAX_LABEL)]
Choices = Sequence[int]


def _is_date(written: object) -> bool:
    return isinstance(written, str) and bool(re.match("[0-9]+-", written))


def _check_end(written: object) -> object:
    _ = day_of(str(written)) if _is_date(written) else read_amount(written)
    return written


_End = Annotated[
    int | str, PlainValidator(_check_end), WithJsonSchema({"type": ["number", "string"]})
]


class IssueSpec(Model):
    """Named `options`, or a range of numbers or dates from `min` to `max` in steps of `step`."""

    name: Label
    unit: Annotated[str, Field(max_length=200)] = ""
    options: Annotated[list[Label], Field(min_length=1, max_length=MAX_OPTIONS)] | None = None
    min: _End | None = None
    max: _End | None = None
    step: Number = 1

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        is_range = self.min is not None and self.max is not None
        is_list = self.options is not None and self.min is None and self.max is None
        if not (is_list or (is_range and self.options is None)):
            raise ValueError("an issue has either options, or min and max")
        return self


class OptionIssue:
    """An issue whose choices are named options."""

    def __init__(self, name: str, options: Sequence[str], unit: str = "") -> None:
        self.name, self.options, self.unit = name, options, unit
        self.size = len(options)
        self._choice_of = {option: choice for choice, option in enumerate(options)}
        self.written: Callable[[int], int | str] = options.__getitem__
        self.look_up: Callable[[Json], int] = self._choice_of.__getitem__
        """As `choice`, but quicker, and with no message worth showing."""
        if len(self._choice_of) < self.size:
            raise InputError(f"issue {quoted(name)} lists an option twice")

    def choice(self, written: Json) -> int:
        try:
            return self._choice_of[written]
        except (KeyError, TypeError):
            raise InputError(unknown(f"option of {self.name}", written, self.options)) from None

    @property
    def extent(self) -> str:
        return "one of " + ", ".join(f'"{option}"' for option in self.options)

    @property
    def schema(self) -> JsonObject:
        return {"type": "string", "enum": list(self.options)}


class DateIssue(OptionIssue):
    """An issue whose options are evenly spaced dates, written as "2027-03-01"."""

    def __init__(self, spec: IssueSpec) -> None:
        with naming(f"issue {quoted(spec.name)}"):
            first, last, step = day_of(str(spec.min)), day_of(str(spec.max)), read_amount(spec.step)
            if type(step) is not int or step <= 0 or last <= first:
                raise InputError("it needs max after min, and a step of whole days")
            if (last - first) % step:
                raise InputError(f"steps of {step} days from {spec.min} do not reach {spec.max}")
            days = range(first, last + 1, step)
            if len(days) > MAX_OPTIONS:
                raise InputError(f"it has {len(days):,} dates, and the limit is {MAX_OPTIONS:,}")
        super().__init__(spec.name, list(map(write_day, days)), spec.unit)
        self._step = step

    def choice(self, written: Json) -> int:
        try:
            return self.look_up(written)
        except (KeyError, TypeError):
            raise InputError(f"{self.name} must be {self.extent}, not {quoted(written)}") from None

    @property
    def extent(self) -> str:
        steps = f" in steps of {self._step} days" if self._step > 1 else ""
        return f'a date from "{self.options[0]}" to "{self.options[-1]}"{steps}'


class RangeIssue:
    """An issue whose choices are evenly spaced amounts, written as integers or decimals."""

    def __init__(self, spec: IssueSpec) -> None:
        self.name, self.unit = spec.name, spec.unit
        if any("/" in str(number) for number in (spec.min, spec.max, spec.step)):
            raise InputError(f"issue {quoted(self.name)}: write min, max and step as decimals")
        self.low, self.high, self.step = map(read_amount, (spec.min, spec.max, spec.step))
        if self.step <= 0 or self.high <= self.low:
            raise InputError(f"issue {quoted(self.name)} needs max above min, and step above 0")
        steps, remainder = divmod(self.high - self.low, self.step)
        if remainder:
            raise InputError(
                f"issue {quoted(self.name)}: steps of {spec.step} from {spec.min} "
                f"do not reach {spec.max} exactly"
            )
        if steps > _MAX_STEPS:
            raise InputError(f"issue {quoted(self.name)} has more than {_MAX_STEPS} steps")
        self.size = steps + 1
        self._places = max(len(str(number).partition(".")[2]) for number in (spec.min, spec.step))

    def amount(self, choice: int) -> Amount:
        return self.low + self.step * choice

    def choice(self, written: Json) -> int:
        try:
            choice, remainder = divmod(read_amount(written) - self.low, self.step)
        except InputError:
            choice = remainder = -1
        if remainder or not 0 <= choice < self.size:
            raise InputError(f"{self.name} must be {self.extent}, not {quoted(written)}")
        return choice

    look_up = choice

    def written(self, choice: int) -> int | str:
        amount = self.amount(choice)
        return write_decimal(amount, self._places) if self._places else int(amount)

    @cached_property
    def extent(self) -> str:
        step = write_decimal(self.step, self._places)
        return f"from {self.written(0)} to {self.written(self.size - 1)} in steps of {step}"

    @property
    def schema(self) -> JsonObject:
        low, high = self.written(0), self.written(self.size - 1)
        step = write_decimal(self.step, self._places)
        return {
            "type": ["number", "string"] if self._places else "integer",
            "minimum": float(low) if self._places else low,
            "maximum": float(high) if self._places else high,
            "description": f"{self.extent} {self.unit}".strip(),
            "x-range": {"min": low, "max": high, "step": step},
        }


Issue = OptionIssue | RangeIssue


def _issue(spec: IssueSpec) -> Issue:
    if spec.options:
        return OptionIssue(spec.name, spec.options, spec.unit)
    return DateIssue(spec) if _is_date(spec.min) or _is_date(spec.max) else RangeIssue(spec)


class Agenda:
    """The issues of one negotiation."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self.issues = issues
        self.names = [issue.name for issue in issues]
        if len(set(self.names)) < len(issues):
            raise InputError("two issues have the same name")
        self.size = prod(issue.size for issue in issues)
        self._readers = [issue.look_up for issue in issues]
        self._writers = [issue.written for issue in issues]

    @classmethod
    def from_params(cls, params: JsonObject) -> "Agenda":
        """Build it from the parameter `issues`, which is a list or a number to generate."""
        if isinstance(params["issues"], int):
            return _generated(params["issues"], params["options"])
        return cls([_issue(IssueSpec.read(spec)) for spec in params["issues"]])

    def check_covered(self, by_issue: JsonObject) -> None:
        """Raise InputError unless there is one entry for each issue."""
        for name in by_issue:
            if name not in self.names:
                raise InputError(unknown("issue", name, self.names))
        missing = [name for name in self.names if name not in by_issue]
        if missing:
            raise InputError(f"every issue needs an entry; missing: {', '.join(missing)}")

    def choices(self, deal: Json) -> Choices:
        if type(deal) is not dict:
            raise InputError(f"a deal is an object with these keys: {', '.join(self.names)}")
        try:
            if len(deal) == len(self.names):
                return list(map(call, self._readers, map(deal.__getitem__, self.names)))
        except (KeyError, TypeError):
            pass  # the slow way names the fault
        self.check_covered(deal)
        return [issue.choice(deal[issue.name]) for issue in self.issues]

    def deal(self, choices: Choices) -> JsonObject:
        return dict(zip(self.names, map(call, self._writers, choices)))  # noqa: B905

    @property
    def schema(self) -> JsonObject:
        return closed_object({issue.name: issue.schema for issue in self.issues})


@lru_cache(maxsize=4)
def _generated(issues: int, options: int) -> Agenda:
    names = [f"option_{number + 1}" for number in range(options)]
    return Agenda([OptionIssue(f"issue_{number + 1}", names) for number in range(issues)])
