"""Reads GeniusWeb scenarios, which have a JSON profile for each party.

Each holds the domain too.
"""

from collections.abc import Mapping
from fractions import Fraction

from arena import Amount, InputError, Json, JsonObject
from arena.core.errors import naming, quoted, unknown
from arena.economics.bargaining.issues import MAX_ISSUES, MAX_OPTIONS
from arena_mechanisms.bargaining.alternating_offers.imported import (
    ImportedIssue,
    Range,
    Scores,
    check_choice,
    member,
    number_in,
    scenario,
    written,
    written_scores,
)

_ADDITIVE = "LinearAdditiveUtilitySpace"
_OTHER_PROFILES = ("SumOfGroupsUtilitySpace", "DefaultPartialOrdering", "DefaultProfile")
_ENDS = ("low", "high", "step")


def _values(values: Json) -> list[str] | Range:
    if not (isinstance(values, dict) and "range" in values):
        options = list(dict.fromkeys(map(str, member(values, "values", list))))
        if not 0 < len(options) <= MAX_OPTIONS:
            raise InputError(f"an issue holds 1 to {MAX_OPTIONS} values")
        return options
    ends = values["range"]
    ends = dict(zip(_ENDS, ends, strict=False)) if isinstance(ends, list) else ends
    low, high, step = (number_in(member(ends, key), key) for key in _ENDS)
    if step <= 0 or high < low:
        raise InputError("a range needs a step above 0, and high no less than low")
    return Range(low, high - (high - low) % step, step)


def _issues(domain: Json) -> list[ImportedIssue]:
    issues, listed = [], member(domain, "issuesValues", dict)
    if not 0 < len(listed) <= MAX_ISSUES:
        raise InputError(f"a scenario has 1 to {MAX_ISSUES} issues")
    for name, values in listed.items():
        with naming(f"issue {quoted(name)}"):
            issues.append(ImportedIssue(name, _values(values)))
    return issues


def _unordered(issues: list[ImportedIssue]) -> JsonObject:
    return {name: each if isinstance(each, Range) else set(each) for name, each in issues}


class _Utility:
    """One issue's weighted utility. Versions of GeniusWeb differ in what they wrap it in."""

    def __init__(self, issue: ImportedIssue, wrapped: Json, weight: Fraction) -> None:
        if not (isinstance(wrapped, dict) and len(wrapped) == 1):
            raise InputError("its utilities must be one object, under the name of their kind")
        (self._given,) = wrapped.values()
        self._values, self._weight = issue.values, weight

    def _number(self, key: str) -> Fraction:
        return number_in(member(self._given, key), key)

    def at(self, value: Json) -> Amount:
        if not isinstance(self._values, Range):
            if str(value) not in self._values:
                raise InputError(unknown("value", value, self._values))
            utility = member(member(self._given, "valueUtilities", dict), str(value))
            return self._weight * number_in(utility, f"the utility of {quoted(value)}")
        amount = value if isinstance(value, Fraction) else number_in(value, "the value")
        low, high = self._number("lowValue"), self._number("highValue")
        if not low <= amount <= high or low == high:
            raise InputError(f"lowValue and highValue must span {written(amount)}")
        first, last = self._number("lowUtility"), self._number("highUtility")
        return self._weight * (first + (last - first) * (amount - low) / (high - low))

    def scores(self) -> Scores:
        if isinstance(self._values, Range):
            return self._values.scores(self.at)
        return {option: self.at(option) for option in self._values}


def _profile(profile: Json, issues: list[ImportedIssue]) -> JsonObject:
    """Read one party's values.

    The reservation value is the utility of the reservation bid, which may leave issues out.
    """
    if _unordered(_issues(member(profile, "domain"))) != _unordered(issues):
        raise InputError("its domain is not the same as that of the other files")
    utilities, weights = (member(profile, key, dict) for key in ("issueUtilities", "issueWeights"))
    bid = profile.get("reservationBid")
    reserved = {} if bid is None else member(bid, "issuevalues", dict)
    names = [issue.name for issue in issues]
    for name in sorted({*utilities, *weights, *reserved} - {*names}):
        raise InputError(unknown("issue", name, names))
    scores, reservation = [], Fraction(0)
    for issue in issues:
        with naming(f"issue {quoted(issue.name)}"):
            weight = number_in(weights.get(issue.name), "its weight")
            utility = _Utility(issue, utilities.get(issue.name), weight)
            scores.append(utility.scores())
            if issue.name in reserved:
                reservation += utility.at(reserved[issue.name])
    return {"scores": written_scores(issues, scores), "reservation": written(reservation)}


def is_geniusweb(document: Json) -> bool:
    keys = ("issuesValues", _ADDITIVE, *_OTHER_PROFILES)
    return isinstance(document, dict) and any(key in document for key in keys)


def read_geniusweb(documents: Mapping[str, Json]) -> JsonObject:
    """Turn GeniusWeb documents into the parameters of `alternating_offers`.

    Each profile takes a seat, in the order given. ANAC's specials.json only holds results.
    """
    domains, profiles = {}, {}
    for name, document in documents.items():
        if not is_geniusweb(document):
            if not name.lower().endswith("specials.json"):
                raise InputError(f"{name} is neither a domain nor a profile of GeniusWeb's")
        elif "issuesValues" in document:
            domains[name] = document
        elif _ADDITIVE in document:
            profiles[name] = document[_ADDITIVE]
        else:
            raise InputError(f"{name}: only a profile that is a {_ADDITIVE} is supported")
    check_choice(list(domains), list(profiles), needs_domain=False)
    name = next(iter(domains or profiles))
    with naming(name):
        domain = domains[name] if domains else member(profiles[name], "domain")
        issues = _issues(domain)
    values = {}
    for name, profile in profiles.items():
        with naming(name):
            values[name] = _profile(profile, issues)
    return scenario(str(domain.get("name") or ""), issues, values)
