from fractions import Fraction
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from arena.economics.bargaining.issues import Agenda
from arena.economics.bargaining.preferences import Preferences

scores = st.fractions(-100, 100, max_denominator=20)


@given(st.dictionaries(st.integers(1, 29), scores, max_size=4), scores, scores)
def test_a_ranges_score_is_the_straight_line_between_its_points(inner, first, last):
    points = {0: first, **inner, 30: last}
    agenda = Agenda.from_params({"issues": [{"name": "x", "min": -5, "max": 10, "step": "0.5"}]})
    written = [[str(Fraction(at, 2) - 5), str(score)] for at, score in points.items()]
    preferences = Preferences(agenda, {"scores": {"x": written}})
    for (start, low), (end, high) in pairwise(sorted(points.items())):
        for at in range(start, end + 1):
            assert preferences.score([at]) == low + (high - low) * Fraction(at - start, end - start)
            assert agenda.choices(agenda.deal([at])) == [at]
