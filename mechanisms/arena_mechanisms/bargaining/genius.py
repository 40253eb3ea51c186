"""Genius and ANAC scenarios: one domain file, and a profile file for each party."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from math import ceil, floor, lcm, prod
from typing import NamedTuple

from arena.core.amounts import Amount, write_amount, write_decimal
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, naming, quoted
from arena.economics.issues import MAX_ISSUES, MAX_LABEL, MAX_OPTIONS
from arena_mechanisms.bargaining.alternating_offers import MAX_SEATS
from arena_mechanisms.bargaining.genius_xml import (
    Element,
    attribute,
    fault,
    integer,
    number,
    parse,
    parts_of,
)

_PLACES = 18
_NEGLIGIBLE_EVALUATION = Fraction(1, 10**5)
_NONLINEAR = ("hyperrectangle", "ufun", "constraint", "zerooutcomeconstraint")
_BLANK = "(blank)"
_MISSPELT = 0.69  # "discount" is this like "discount_factor", and no other tag of Genius's is

Scores = dict[str, Amount] | dict[int, Amount]
"""By option, or at the corners of an integer issue."""


class Issue(NamedTuple):
    name: str
    values: Sequence[str] | range

    @property
    def spec(self) -> JsonObject:
        if isinstance(self.values, range) and len(self.values) > 1:
            return {"name": self.name, "min": self.values[0], "max": self.values[-1]}
        return {"name": self.name, "options": list(map(str, self.values))}


def _label(element: Element, name: str) -> str:
    label = attribute(element, name) or _BLANK
    if len(label) > MAX_LABEL:
        raise fault(element, f"a {name} holds at most {MAX_LABEL} characters; is a quote missing?")
    return label


def _issue_elements(root: Element) -> dict[int, Element]:
    found: dict[int, Element] = {}
    for element in root.iter("issue"):
        if found.setdefault(index := integer(element, "index"), element) is not element:
            raise fault(element, f"two issues have the index {index}")
        if len(found) > MAX_ISSUES:
            raise fault(element, f"a scenario has at most {MAX_ISSUES} issues")
    return found


def _values(element: Element) -> Sequence[str] | range:
    kind = (element.get("type") or element.get("vtype") or "").strip().lower()
    if kind == "real":
        cause = "is a real-valued issue; only discrete and integer ones are supported"
        raise fault(element, f"{quoted(element.get('name'))} {cause}")
    options = list(dict.fromkeys(_label(item, "value") for item in parts_of(element, "item")))
    bounds = next(parts_of(element, "range"), element)
    if not options and (kind == "integer" or "lowerbound" in bounds.attrib):
        low, high = integer(bounds, "lowerbound"), integer(bounds, "upperbound")
        if high < low:
            raise fault(bounds, "upperbound is below lowerbound")
        return range(low, high + 1)
    if not 0 < len(options) <= MAX_OPTIONS:
        raise fault(element, f"an issue holds 1 to {MAX_OPTIONS} items, or integer bounds")
    return options


def _domain(root: Element) -> dict[int, Issue]:
    issues: dict[int, Issue] = {}
    for index, element in _issue_elements(root).items():
        name = _label(element, "name") if element.get("name") else f"issue {index}"
        is_taken = any(issue.name == name for issue in issues.values())
        issues[index] = Issue(f"{name} ({index})" if is_taken else name, _values(element))
    if not issues:
        raise InputError("the domain has no <issue>")
    return issues


def _loosely(label: str) -> str:
    return " ".join(label.casefold().split())


def _option_scores(element: Element, options: Sequence[str]) -> dict[str, Amount]:
    items = {_label(item, "value"): item for item in parts_of(element, "item")}
    evaluations = {value: number(item, "evaluation") for value, item in items.items()}
    largest = max(evaluations.values(), default=Fraction(0))
    respelled = {_loosely(value): value for value in sorted(items.keys() - options)}
    scores: dict[str, Amount] = {}
    for option in options:
        value = option if option in items else respelled.get(_loosely(option))
        if value is None:
            raise fault(element, f"this issue has no item {quoted(option)}, as the domain's does")
        scores[option] = 0 if largest < _NEGLIGIBLE_EVALUATION else evaluations[value] / largest
    for spare in sorted(respelled.keys() - map(_loosely, options)):
        value = respelled[spare]
        raise fault(items[value], f"the domain's issue has no item {quoted(value)}")
    return scores


def _integer_scores(element: Element, values: range) -> dict[int, Amount]:
    evaluator = next(parts_of(element, "evaluator"), None)
    if evaluator is None or evaluator.get("ftype", "linear").lower() != "linear":
        raise fault(element, "an integer issue needs a linear <evaluator>, with slope and offset")
    slope, offset = number(evaluator, "slope"), number(evaluator, "offset")
    start = integer(element, "lowerbound") if "lowerbound" in element.attrib else values[0]
    crossings = [start + (level - offset) / slope for level in (0, 1)] if slope else []
    corners = {values[0], values[-1], *map(floor, crossings), *map(ceil, crossings)}
    return {
        at: min(max(offset + slope * (at - start), Fraction(0)), Fraction(1))
        for at in sorted(corners)
        if at in values
    }


def _weighted_scores(root: Element, issues: Mapping[int, Issue]) -> list[dict[Json, Amount]]:
    elements = _issue_elements(root)
    weights: dict[int, Fraction] = {}
    for each in root.iter("weight"):
        index, weight = integer(each, "index"), number(each, "value")
        if weights.setdefault(index, weight) != weight:
            raise fault(each, f"an earlier <weight> has the index {index}, and another value")
    for index in sorted(elements.keys() - issues.keys()):
        raise fault(elements[index], f"the domain has no issue with the index {index}")
    weighted: list[dict[Json, Amount]] = []
    for index, (name, values) in issues.items():
        if index not in elements:
            raise InputError(f"it lacks the domain's issue {quoted(name)}, with the index {index}")
        if index not in weights:
            raise fault(elements[index], f"no <weight> has this issue's index, {index}")
        scores: Scores = (
            _integer_scores(elements[index], values)
            if isinstance(values, range)
            else _option_scores(elements[index], values)
        )
        weighted.append({at: weights[index] * score for at, score in scores.items()})
    return weighted


def _written(amount: Amount) -> int | str:
    if amount.denominator == 1 or 10**_PLACES % amount.denominator:
        return write_amount(amount)
    return write_decimal(amount, _PLACES).rstrip("0")


def _setting(root: Element, tag: str) -> Fraction:
    """0 if it is left out or blank, but never because of a slip."""
    given = {
        number(each, "value") if attribute(each, "value").strip() else Fraction(0): each
        for each in root.iter(tag)
    }
    for second in list(given.values())[1:]:
        raise fault(second, f"an earlier <{tag}> has another value")
    if not given:
        others = {str(each.tag): each for each in root.iter()}
        for alike in get_close_matches(tag, others, n=1, cutoff=_MISSPELT):
            raise fault(others[alike], f"is {quoted(alike)} meant to be <{tag}>?")
        for each in root.iter():
            if re.search(rf"{tag}\s*value", f"{each.tag!s} {each.text} {each.tail}"):
                raise fault(each, f"here or just below, <{tag} value=...> is mistyped")
    return next(iter(given), Fraction(0))


def _profile(root: Element, issues: Mapping[int, Issue]) -> JsonObject:
    for element in root.iter(*_NONLINEAR):
        outcomes = prod(len(issue.values) for issue in issues.values())
        kind = "constrained" if "constraint" in str(element.tag) else "nonlinear (hyperRectangle)"
        cause = f"this is a {kind} profile, over {outcomes:,} outcomes"
        raise fault(element, f"{cause}; only additive ones are supported")
    weighted = _weighted_scores(root, issues)
    if lcm(*(score.denominator for each in weighted for score in each.values())) > 10**_PLACES:
        weighted = [
            {at: round(Fraction(score), _PLACES) for at, score in each.items()} for each in weighted
        ]
    scores = {
        issue.name: [[at, _written(score)] for at, score in each.items()]
        if "min" in issue.spec
        else {str(at): _written(score) for at, score in each.items()}
        for issue, each in zip(issues.values(), weighted, strict=True)
    }
    discount = _setting(root, "discount_factor")
    return {
        "scores": scores,
        "reservation": _written(_setting(root, "reservation")),
        "deadline_discount": _written(discount) if 0 < discount <= 1 else 1,
        "cap": 1,
    }


def _stem(name: str) -> str:
    return name.rpartition("/")[2][: -len(".xml")][:MAX_LABEL] or _BLANK


def _sorted_out(files: Mapping[str, bytes]) -> tuple[dict[str, Element], dict[str, Element]]:
    """The domains and the profiles. A folder may also hold a pareto.xml, which is neither."""
    domains: dict[str, Element] = {}
    profiles: dict[str, Element] = {}
    for name, content in files.items():
        if not name.lower().endswith(".xml"):
            if name.lower().endswith(".txt") and b"</utility_space>" in content:
                raise InputError(f"{name} holds Genius XML; end its name in .xml, or leave it out")
            continue
        with naming(name):
            root = parse(content)
            is_template = root.find(".//negotiation_template") is not None
            is_weighted = next(root.iter("weight", *_NONLINEAR), None) is not None
            if root.find(".//utility_space") is None:
                if "pareto" not in name.rpartition("/")[2].lower():
                    raise InputError("it has no <utility_space>, as a Genius file does")
            elif is_template and not (is_weighted and domains):
                domains[name] = root
            else:
                profiles[name] = root
    return domains, profiles


def read_genius(files: Mapping[str, bytes]) -> JsonObject:
    """Each profile takes a seat, in the order given."""
    domains, profiles = _sorted_out(files)
    if len(domains) != 1 or not 2 <= len(profiles) <= MAX_SEATS:
        found = ", ".join(list(domains)[:5]) or "none"
        raise InputError(
            f"a Genius scenario is one domain (a <negotiation_template>) and 2 to {MAX_SEATS} "
            f"profiles, so name those files, the domain first. Domains here: {found}. "
            f"Profiles: {len(profiles)}"
        )
    ((domain_name, domain),) = domains.items()
    with naming(domain_name):
        issues = _domain(domain)
    values = []
    for name, root in profiles.items():
        with naming(name):
            values.append(_profile(root, issues))
    return {
        "title": _stem(domain_name),
        "issues": [issue.spec for issue in issues.values()],
        "roles": list(map(_stem, profiles)),
        "values": values,
    }
