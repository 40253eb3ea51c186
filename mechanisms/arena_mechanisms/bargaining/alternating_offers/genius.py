"""Reads Genius and ANAC scenarios, which have one domain file and a profile file for each party."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from math import prod

from arena import Amount, InputError, JsonObject
from arena.core.errors import naming, quoted
from arena.economics.bargaining.issues import MAX_ISSUES, MAX_LABEL, MAX_OPTIONS
from arena_mechanisms.bargaining.alternating_offers.genius_xml import (
    Element,
    attribute,
    fault,
    integer,
    number,
    parse,
    parts_of,
)
from arena_mechanisms.bargaining.alternating_offers.imported import (
    BLANK,
    ImportedIssue,
    Range,
    Scores,
    check_choice,
    scenario,
    stem,
    written,
    written_scores,
)

_NEGLIGIBLE_EVALUATION = Fraction(1, 10**5)
_NONLINEAR = ("hyperrectangle", "ufun", "constraint", "zerooutcomeconstraint")
_MISSPELT = 0.69  # "discount" is this like "discount_factor", and no other tag of Genius's is


def _label(element: Element, name: str) -> str:
    label = attribute(element, name) or BLANK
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


def _kind(element: Element) -> str:
    return (element.get("type") or element.get("vtype") or "").strip().lower()


def _values(element: Element) -> Sequence[str] | Range:
    options = list(dict.fromkeys(_label(item, "value") for item in parts_of(element, "item")))
    bounds = next(parts_of(element, "range"), element)
    if not options and (_kind(element) in ("integer", "real") or "lowerbound" in bounds.attrib):
        is_real = _kind(element) == "real"
        read = number if is_real else integer
        low, high = (Fraction(read(bounds, end)) for end in ("lowerbound", "upperbound"))
        if high < low:
            raise fault(bounds, "upperbound is below lowerbound")
        return Range.of_reals(low, high) if is_real else Range(low, high)
    if not 0 < len(options) <= MAX_OPTIONS:
        raise fault(element, f"an issue holds 1 to {MAX_OPTIONS} items, or integer bounds")
    return options


def _domain(root: Element) -> dict[int, ImportedIssue]:
    issues: dict[int, ImportedIssue] = {}
    for index, element in _issue_elements(root).items():
        name = _label(element, "name") if element.get("name") else f"issue {index}"
        is_taken = any(issue.name == name for issue in issues.values())
        issues[index] = ImportedIssue(f"{name} ({index})" if is_taken else name, _values(element))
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


def _line_scores(values: Range, slope: Fraction, at_zero: Fraction) -> Scores:
    """A straight line, kept within 0 and 1."""
    crossings = [(level - at_zero) / slope for level in (0, 1)] if slope else []
    low, high = Fraction(0), Fraction(1)
    return values.scores(lambda amount: min(max(at_zero + slope * amount, low), high), crossings)


def _integer_scores(element: Element, values: Range) -> Scores:
    evaluator = next(parts_of(element, "evaluator"), None)
    if evaluator is None or evaluator.get("ftype", "linear").lower() != "linear":
        raise fault(element, "an integer issue needs a linear <evaluator>, with slope and offset")
    start = integer(element, "lowerbound") if "lowerbound" in element.attrib else values.low
    if start == 0 and "slope" not in evaluator.attrib and "parameter1" in evaluator.attrib:
        return _real_scores(element, values)  # an older form; from 0 it can mean only one line
    slope, offset = number(evaluator, "slope"), number(evaluator, "offset")
    return _line_scores(values, slope, offset - slope * start)


def _real_scores(element: Element, values: Range) -> Scores:
    evaluator = next(parts_of(element, "evaluator"), None)
    shape = "" if evaluator is None else evaluator.get("ftype", "linear").lower()
    if evaluator is None or shape not in ("linear", "constant", "triangular"):
        raise fault(element, "a real issue needs a linear, constant or triangular <evaluator>")
    first = number(evaluator, "parameter0")
    if shape == "constant":
        return values.scores(lambda amount: first)
    if shape == "linear":
        return _line_scores(values, number(evaluator, "parameter1"), first)
    last, top = number(evaluator, "parameter1"), number(evaluator, "parameter2")

    def triangle(amount: Amount) -> Amount:
        if first <= amount < top:
            return (amount - first) / (top - first)
        return (last - amount) / (last - top) if max(first, top) <= amount < last else 0

    # A triangle with an upright side jumps there, so the amount before each corner counts too.
    corners = (first, top, last)
    return values.scores(triangle, [*corners, *(corner - values.step for corner in corners)])


def _issue_scores(element: Element, values: Sequence[str] | Range) -> Scores:
    if not isinstance(values, Range):
        return _option_scores(element, values)
    is_real = _kind(element) in ("real", "price")  # Genius no longer reads "price" either
    return (_real_scores if is_real else _integer_scores)(element, values)


def _weighted_scores(root: Element, issues: Mapping[int, ImportedIssue]) -> list[Scores]:
    elements = _issue_elements(root)
    weights: dict[int, Fraction] = {}
    for each in root.iter("weight"):
        index, weight = integer(each, "index"), number(each, "value")
        if weights.setdefault(index, weight) != weight:
            raise fault(each, f"an earlier <weight> has the index {index}, and another value")
    for index in sorted(elements.keys() - issues.keys()):
        raise fault(elements[index], f"the domain has no issue with the index {index}")
    weighted: list[Scores] = []
    for index, (name, values) in issues.items():
        if index not in elements:
            raise InputError(f"it lacks the domain's issue {quoted(name)}, with the index {index}")
        if index not in weights:
            raise fault(elements[index], f"no <weight> has this issue's index, {index}")
        scores = _issue_scores(elements[index], values)
        weighted.append({at: weights[index] * score for at, score in scores.items()})
    return weighted


def _setting(root: Element, tag: str) -> Fraction:
    """Read a profile's reservation value or discount. It is 0 if left out or blank.

    A tag that looks mistyped is refused, so that a slip never reads as 0.
    """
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


def _profile(root: Element, issues: Mapping[int, ImportedIssue]) -> JsonObject:
    for element in root.iter(*_NONLINEAR):
        outcomes = prod(issue.size for issue in issues.values())
        kind = "constrained" if "constraint" in str(element.tag) else "nonlinear (hyperRectangle)"
        cause = f"this is a {kind} profile, over {outcomes:,} outcomes"
        raise fault(element, f"{cause}; only additive ones are supported")
    scores = written_scores(issues.values(), _weighted_scores(root, issues))
    discount = _setting(root, "discount_factor")
    return {
        "scores": scores,
        "reservation": written(_setting(root, "reservation")),
        "deadline_discount": written(discount) if 0 < discount <= 1 else 1,
        "cap": 1,
    }


def _sorted_out(files: Mapping[str, bytes]) -> tuple[dict[str, Element], dict[str, Element]]:
    """Sort the files into domains and profiles.

    A folder may also hold a pareto.xml, which is neither.
    """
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


def _in_a_neutral_order(issue: ImportedIssue) -> ImportedIssue:
    """Sort an issue's options.

    The order in which a profile lists options may show what its party prefers.
    """
    if isinstance(issue.values, Range):
        return issue
    return ImportedIssue(issue.name, sorted(issue.values, key=lambda option: (len(option), option)))


def read_genius(files: Mapping[str, bytes]) -> JsonObject:
    """Turn Genius files into the parameters of `alternating_offers`.

    Each profile takes a seat, in the order given. With no domain, the first gives the issues.
    """
    domains, profiles = _sorted_out(files)
    check_choice(list(domains), list(profiles), needs_domain=False)
    source, root = next(iter((domains or profiles).items()))
    with naming(source):
        issues = _domain(root)
    if not domains:
        issues = {index: _in_a_neutral_order(issue) for index, issue in issues.items()}
    values = {}
    for name, root in profiles.items():
        try:
            values[name] = _profile(root, issues)
        except InputError as error:
            advice = ". To do without it, give --scenario for each of the other files"
            raise InputError(f"{name}: {error}{advice if len(profiles) > 2 else ''}") from None
    return scenario(stem(source) if domains else "", issues.values(), values)
