"""What the readers of other systems' scenarios share: issues, exact scores and choosing files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor, lcm
from typing import NamedTuple

from arena import Amount, InputError, Json, JsonObject, write_amount
from arena.core.amounts import write_decimal
from arena.core.errors import quoted
from arena.economics.bargaining.issues import MAX_LABEL
from arena_mechanisms.bargaining.alternating_offers.state import MAX_SEATS

BLANK = "(blank)"
LARGEST = 10**15
_PLACES = 18
_MOST_PLACES = 30
_SIMPLE_DENOMINATOR = 10**4
_NOISE = Fraction(1, 10**15)
_FEWEST_STEPS = 1000
_MOST_NAMED = 24

Scores = Mapping[Json, Amount]
"""By option, or at the corners of a range."""


def simplified(number: Fraction) -> Fraction:
    """Return a number as it was written, but read a double's 0.30000000000000004 as 3/10."""
    simple = number.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if abs(simple - number) < _NOISE else round(number, _MOST_PLACES)


def number_in(value: Json, what: str) -> Fraction:
    """A number from JSON or YAML, which may have been written as text."""
    if value is None:
        raise InputError(f"{what} is missing")
    try:
        number = Decimal(str(value)) if type(value) in (int, float, str, Decimal) else None
    except (ArithmeticError, ValueError):
        number = None
    if number is None or not number.is_finite() or number.copy_abs() > LARGEST:
        raise InputError(f"{what} is {quoted(value)}, not a number such as 3 or 0.25")
    return Fraction(0) if number.adjusted() < -_MOST_PLACES else simplified(Fraction(number))


def member(table: Json, key: str, kind: type = object) -> Json:
    """An entry of an object from JSON or YAML."""
    if not isinstance(table, dict) or key not in table:
        raise InputError(f"{quoted(key)} is missing")
    if not isinstance(table[key], kind):
        raise InputError(f"{quoted(key)} must be {'a list' if kind is list else 'a mapping'}")
    return table[key]


def written(amount: Amount) -> int | str:
    if amount.denominator == 1 or 10**_PLACES % amount.denominator:
        return write_amount(amount)
    return write_decimal(amount, _PLACES).rstrip("0")


class Range(NamedTuple):
    """The amounts from `low` to `high`, in even steps."""

    low: Amount
    high: Amount
    step: Amount = 1

    @classmethod
    def of_reals(cls, low: Fraction, high: Fraction) -> "Range":
        """An interval, in the largest power of ten that reaches both ends in 1,000 steps or more.

        An end such as 1/3, which no such step reaches, moves inward by under a billionth of it.
        """
        step = Fraction(LARGEST)
        while high > low and (steps := (high - low) / step) < _FEWEST_STEPS**3:
            if steps >= _FEWEST_STEPS and not (low % step or high % step):
                break
            step /= 10
        if high <= low:
            return cls(low, high)
        return cls(-(-low // step) * step, high // step * step, step)

    @property
    def size(self) -> int:
        return (self.high - self.low) // self.step + 1

    def scores(self, score: Callable[[Amount], Amount], bends: Iterable[Amount] = ()) -> Scores:
        """Score the range at its ends and beside each bend. The score is straight in between."""
        steps = [Fraction(bend - self.low) / self.step for bend in bends]
        corners = {0, self.size - 1, *map(floor, steps), *map(ceil, steps)}
        amounts = (self.low + at * self.step for at in sorted(corners) if 0 <= at < self.size)
        return {amount: score(amount) for amount in amounts}


class ImportedIssue(NamedTuple):
    """An issue of another system's scenario."""

    name: str
    values: Sequence[str] | Range

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, Range) else len(self.values)

    @property
    def spec(self) -> JsonObject:
        if not isinstance(self.values, Range):
            return {"name": self.name, "options": list(self.values)}
        low, high, step = map(written, self.values)
        if low == high:
            return {"name": self.name, "options": [str(low)]}
        return {"name": self.name, "min": low, "max": high} | ({} if step == 1 else {"step": step})


def written_scores(issues: Iterable[ImportedIssue], weighted: Sequence[Scores]) -> JsonObject:
    """A seat's `scores`. They are rounded only if they share no denominator of 10**18 or less."""
    if lcm(*(score.denominator for each in weighted for score in each.values())) > 10**_PLACES:
        weighted = [
            {at: round(Fraction(score), _PLACES) for at, score in each.items()} for each in weighted
        ]
    return {
        issue.name: [[written(at), written(score)] for at, score in each.items()]
        if "min" in issue.spec
        else {at if type(at) is str else str(written(at)): written(x) for at, x in each.items()}
        for issue, each in zip(issues, weighted, strict=True)
    }


def stem(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[0][:MAX_LABEL] or BLANK


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more or "none"


def check_choice(domains: Sequence[str], profiles: Sequence[str], needs_domain: bool) -> None:
    """Raise InputError unless these files make one scenario. The error lists them to pick from."""
    if needs_domain <= len(domains) <= 1 and 2 <= len(profiles) <= MAX_SEATS:
        return
    advice = "Pick the files, with a profile for each seat"
    if profiles and (domains or not needs_domain):
        domain = domains[:1] if needs_domain or len(domains) == 1 else []
        picked = [*domain, profiles[0], profiles[:2][-1]]
        advice += ", as in " + " ".join(f"--scenario FOLDER/{name}" for name in picked)
    raise InputError(
        f"a scenario is one domain and 2 to {MAX_SEATS} profiles. {advice}. "
        f"Domains here: {_listed(domains)}. Profiles ({len(profiles)}): {_listed(profiles)}"
    )


def scenario(
    title: str, issues: Iterable[ImportedIssue], values: Mapping[str, JsonObject]
) -> JsonObject:
    """The parameters of `alternating_offers`, given each profile's values by its file's name."""
    return {
        "title": title[:MAX_LABEL],
        "issues": [issue.spec for issue in issues],
        "roles": list(map(stem, values)),
        "values": list(values.values()),
    }
