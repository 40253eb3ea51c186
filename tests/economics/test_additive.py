from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.economics.bargaining.additive import additive_frontier, analyze_additive
from arena.economics.bargaining.distances import distances
from arena.economics.bargaining.issues import Agenda
from arena.economics.bargaining.preferences import Preferences

ISSUES = [
    {"name": "x", "options": list("abc")},
    {"name": "y", "min": 0, "max": 6},
    {"name": "z", "options": list("ab")},
]
AGENDA = Agenda.from_params({"issues": ISSUES})


@st.composite
def parties(draw):
    unit = draw(st.sampled_from([1, Fraction(1, 3), 2**58 + 1, 2**60 + 1, 10**20]))

    def score():
        return str(draw(st.integers(-3, 6)) * unit)

    scores = {name: {each: score() for each in row} for name, row in (("x", "abc"), ("z", "ab"))}
    scores["y"] = [[at, score()] for at in (0, draw(st.integers(1, 5)), 6)]
    return Preferences(AGENDA, {"scores": scores, "cap": draw(st.sampled_from([None, score()]))})


@given(st.lists(parties(), min_size=2, max_size=4))
def test_merging_finds_what_listing_every_outcome_does(group):
    points = {tuple(p.points(deal) for p in group) for deal in product(*map(range, (3, 7, 2)))}
    best = [a for a in points if not any(a != b and all(map(int.__le__, a, b)) for b in points)]
    merger = additive_frontier(group, 10**6)
    assert list(map(tuple, merger.points.tolist())) == sorted(best, reverse=True)
    for row, point in enumerate(merger.points.tolist()):
        assert [party.points(merger.choices(row)) for party in group] == point


@pytest.mark.parametrize("bits", [61, 62, 63, 64])
@pytest.mark.parametrize("cap", [None, 1, -(2**63)])
def test_points_stay_whole_at_the_edges_of_machine_integers(bits, cap):
    agenda, top = Agenda.from_params({"issues": ISSUES[:1]}), 2**bits + 3
    rows = [f"{top}", f"{top - 1}", "0"], ["0", "0.500000000001", "2"]
    first, second = ({"scores": {"x": dict(zip("abc", row, strict=True))}} for row in rows)
    group = [Preferences(agenda, first), Preferences(agenda, second | {"cap": cap and str(cap)})]
    others = [min(points, (cap or 2) * 10**12) for points in (0, 500000000001, 2 * 10**12)]
    expected = list(zip((top, top - 1, 0), others, strict=True))[: len(set(others))]
    found = additive_frontier(group, 10).points.tolist()
    assert repr(found) == repr(list(map(list, expected)))
    assert distances(group, [0])["pareto_distance"] == 0


def test_points_that_agree_to_ten_places_count_once():
    agenda = Agenda.from_params({"issues": ISSUES[:1]})
    rows = ["0.5", "0.500000000001", "0.5000000002"], ["0.5", "0.499999999999", "0.4999999998"]
    group = [Preferences(agenda, {"scores": {"x": dict(zip("abc", r, strict=True))}}) for r in rows]
    assert analyze_additive(group, 1).facts["pareto_size"] == 2


def test_a_vast_range_that_nobody_contests_is_analyzed_exactly():
    agenda = Agenda.from_params({"issues": [{"name": "y", "min": 0, "max": 10**12}]})
    group = [Preferences(agenda, {"scores": {"y": [[0, 0], [10**12, top]]}}) for top in (1, 2)]
    facts = analyze_additive(group, 1).facts
    assert (facts["outcomes"], facts["nash_outcomes"]) == (10**12 + 1, [[10**12]])
