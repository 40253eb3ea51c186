"""Reads NegMAS scenarios: a file for the outcome space, and one for each utility function.

The files name Python classes. Those names are only compared with the ones that we know.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import inf

import yaml

from arena import Amount, InputError, Json, JsonObject
from arena.core.errors import naming, quoted
from arena.core.files import decode_text
from arena.economics.bargaining.issues import MAX_ISSUES, MAX_OPTIONS
from arena_mechanisms.bargaining.alternating_offers.imported import (
    ImportedIssue,
    Range,
    Scores,
    check_choice,
    member,
    number_in,
    scenario,
    stem,
    written,
    written_scores,
)

MAX_YAML_BYTES = 2**20
_DISCOUNTS = {"step": "discount", "relative_time": "deadline_discount"}
_DISCOUNT_PLACES = 6
_LISTED = ("CategoricalIssue", "DiscreteCardinalIssue", "DiscreteOrdinalIssue", "SingletonIssue")
_LINEAR = ("LinearUtilityFunction", "AffineUtilityFunction")
_ADDITIVE = ("LinearAdditiveUtilityFunction", "LinearUtilityAggregationFunction")
_MOST_ALIASED = 100_000


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, and aliases that would make a small file into huge data."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._sizes: dict[int, int] = {}
        self._composed = self._aliased = 0

    def compose_node(self, parent: Json, index: Json) -> Json:
        is_alias, before = self.check_event(yaml.AliasEvent), self._composed + self._aliased
        node: Json = super().compose_node(parent, index)
        if is_alias:
            self._aliased += self._sizes.get(id(node), _MOST_ALIASED + 1)
            if self._aliased > _MOST_ALIASED:
                raise InputError(f"its aliases stand for more than {_MOST_ALIASED:,} values")
            return node
        self._composed += 1
        self._sizes[id(node)] = self._composed + self._aliased - before
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if (text := str(key.value)) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {quoted(text)} appears twice")
            seen.add(text)
        return node


def _parse(content: bytes) -> Json:
    if len(content) > MAX_YAML_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_YAML_BYTES // 2**20} MiB")
    text = decode_text(content)
    try:
        return _Loader(text).get_single_data()
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        raise InputError("not valid YAML, or nested too deeply") from None


def _kind(document: Json) -> str:
    """The class that a mapping stands for, without its module."""
    found = document.get("type") if isinstance(document, dict) else None
    return found.rpartition(".")[2] if isinstance(found, str) else ""


def _label(value: Json) -> str:
    """Return a value as text, so that a mapping's key, which JSON makes text, matches the value."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _values(issue: Json) -> Sequence[str] | Range:
    kind, values = _kind(issue), member(issue, "values")
    if kind in _LISTED:
        listed = values if isinstance(values, list) else [values]
        if not 0 < len(listed) <= MAX_OPTIONS:
            raise InputError(f"an issue holds 1 to {MAX_OPTIONS} values")
        return list(dict.fromkeys(map(_label, listed)))
    if kind not in ("ContiguousIssue", "ContinuousIssue"):
        raise InputError(f"an issue of the type {quoted(kind)} is not supported")
    ends = [0, values - 1] if type(values) is int else values
    if not (isinstance(ends, list) and len(ends) == 2):
        raise InputError("its values must be the lowest and the highest")
    low, high = (number_in(end, "an end of its values") for end in ends)
    if high < low or (kind == "ContiguousIssue" and (low % 1 or high % 1)):
        raise InputError("its values must be the lowest and the highest, whole if it is contiguous")
    return Range(low, high) if kind == "ContiguousIssue" else Range.of_reals(low, high)


def _issues(space: Json) -> list[ImportedIssue]:
    issues, listed = [], member(space, "issues", list)
    if not 0 < len(listed) <= MAX_ISSUES:
        raise InputError(f"a scenario has 1 to {MAX_ISSUES} issues")
    for issue in listed:
        name = str(member(issue, "name"))
        with naming(f"issue {quoted(name)}"):
            issues.append(ImportedIssue(name, _values(issue)))
    return issues


def _table_of(function: Json) -> Json:
    if _kind(function) == "TableFun":
        return member(function, "mapping", dict)
    return isinstance(function, dict) and not _kind(function) and function


def _listed(issue: ImportedIssue) -> ImportedIssue:
    """Turn a range into a list of options, which is needed if a party scores it value by value."""
    values = issue.values
    if not isinstance(values, Range):
        return issue
    if values.step != 1 or values.size > MAX_OPTIONS:
        raise InputError(f"a table can score at most {MAX_OPTIONS} whole values of {issue.name}")
    return ImportedIssue(issue.name, [str(values.low + at) for at in range(values.size)])


def _formula(function: Json) -> Callable[[Amount], Amount]:
    kind = _kind(function)
    if kind not in ("AffineFun", "LinearFun", "IdentityFun", "ConstFun"):
        raise InputError(f"a value function of the type {quoted(kind)} is not supported")
    fixed = {"IdentityFun": 1, "ConstFun": 0}
    slope = fixed[kind] if kind in fixed else number_in(member(function, "slope"), "slope")
    bias = number_in(function.get("bias", 0), "bias")
    return lambda amount: slope * amount + bias


def _scores(issue: ImportedIssue, function: Json) -> Scores:
    if isinstance(issue.values, Range):
        return issue.values.scores(_formula(function))
    if table := _table_of(function):
        given = {_label(value): score for value, score in table.items()}
        return {
            option: number_in(given.get(option), f"the score of {quoted(option)}")
            for option in issue.values
        }
    formula, is_constant = _formula(function), _kind(function) == "ConstFun"
    return {
        option: formula(0 if is_constant else number_in(option, "a value"))
        for option in issue.values
    }


def _by_issue(entries: Json, issues: Sequence[ImportedIssue], what: str) -> list[Json]:
    if isinstance(entries, dict) and entries.keys() == {issue.name for issue in issues}:
        return [entries[issue.name] for issue in issues]
    if not (isinstance(entries, list) and len(entries) == len(issues)):
        raise InputError(f"{what} needs one entry for each of the {len(issues)} issues")
    return entries


def _undiscounted(ufun: Json) -> Json:
    return member(ufun, "ufun", dict) if _kind(ufun) == "ExpDiscountedUFun" else ufun


def _functions(ufun: Json, issues: Sequence[ImportedIssue]) -> list[Json]:
    """The value function of each issue."""
    if (kind := _kind(ufun)) in _LINEAR:
        return [{"type": "IdentityFun"}] * len(issues)
    if kind not in _ADDITIVE:
        raise InputError(f"its type is {quoted(kind)}; only additive utilities are supported")
    return _by_issue(member(ufun, "values"), issues, "values")


def _reservation(ufun: Json) -> Fraction | None:
    if ufun.get("reserved_outcome") is not None:
        raise InputError("a reserved_outcome is not supported; give its utility as reserved_value")
    given = ufun.get("reserved_value")
    return None if given in (None, -inf, "-inf") else number_in(given, "reserved_value")


def _discount(ufun: Json, reservation: Amount) -> JsonObject:
    if _kind(ufun) != "ExpDiscountedUFun":
        return {}
    discount = number_in(ufun.get("discount") or 1, "discount")
    if (key := _DISCOUNTS.get(str(ufun.get("factor", "step")))) is None:
        raise InputError(f"a discount's factor must be {' or '.join(_DISCOUNTS)}")
    if reservation and discount != 1 and not ufun.get("dynamic_reservation", True):
        raise InputError("here the reservation value is discounted too: set dynamic_reservation")
    return {key: written(round(discount, _DISCOUNT_PLACES) if key == "discount" else discount)}


def _profile(outer: Json, issues: Sequence[ImportedIssue]) -> JsonObject:
    ufun, weighted = _undiscounted(outer), []
    weights = _by_issue(ufun.get("weights") or [1] * len(issues), issues, "weights")
    bias = number_in(ufun.get("bias", 0), "bias")
    for issue, function, given in zip(issues, _functions(ufun, issues), weights, strict=True):
        with naming(f"issue {quoted(issue.name)}"):
            weight, scores = number_in(given, "its weight"), _scores(issue, function)
        weighted.append({at: weight * score + bias for at, score in scores.items()})
        bias = Fraction(0)
    reservation = next((r for r in map(_reservation, (ufun, outer)) if r is not None), None)
    if reservation is None:  # NegMAS's minus infinity: no deal is worse than having none
        reservation = Fraction(min(0, sum(min(each.values()) for each in weighted)))
    return {
        "scores": written_scores(issues, weighted),
        "reservation": written(reservation),
        **_discount(outer, reservation),
    }


def is_negmas(document: Json) -> bool:
    return _kind(document).endswith(("OutcomeSpace", "Function", "UFun"))


def holds_only_results(name: str) -> bool:
    """Whether it is one of the files, such as _info.yml, that NegMAS saves beside a scenario."""
    return stem(name) in ("_info", "_stats")


def read_documents(documents: Mapping[str, Json]) -> JsonObject:
    """Turn NegMAS documents into the parameters of `alternating_offers`.

    Each utility function takes a seat, in the order given.
    """
    for name in (name for name, document in documents.items() if not is_negmas(document)):
        raise InputError(f"{name} is neither an outcome space nor a utility function of NegMAS's")
    spaces = [name for name, each in documents.items() if _kind(each).endswith("OutcomeSpace")]
    profiles = [name for name in documents if name not in spaces]
    check_choice(spaces, profiles, needs_domain=True)
    with naming(spaces[0]):
        issues = _issues(documents[spaces[0]])
    for name in profiles:
        with naming(name):
            pairs = zip(issues, _functions(_undiscounted(documents[name]), issues), strict=True)
            issues = [_listed(issue) if _table_of(each) else issue for issue, each in pairs]
    values = {}
    for name in profiles:
        with naming(name):
            values[name] = _profile(documents[name], issues)
    return scenario(stem(spaces[0]), issues, values)


def read_negmas(files: Mapping[str, bytes]) -> JsonObject:
    """A scenario from the YAML files among these."""
    documents = {}
    for name, content in files.items():
        if name.lower().endswith((".yml", ".yaml")) and not holds_only_results(name):
            with naming(name):
                documents[name] = _parse(content)
    return read_documents(documents)
