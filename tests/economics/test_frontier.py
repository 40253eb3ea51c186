from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.economics import frontier


def beats(one, other):
    return one != other and all(a >= b for a, b in zip(one, other, strict=True))


@st.composite
def scenarios(draw):
    parties = draw(st.integers(1, 4))
    unit, offset = draw(st.sampled_from([(1, 0), (1, 2**61), (1, 10**30), (Fraction(1, 3), 0)]))
    amounts = st.integers(-2, 5).map(lambda amount: amount * unit + offset)
    rows = draw(st.lists(st.tuples(*[amounts] * parties), min_size=1, max_size=25))
    reserved = st.integers(-5, 5).map(lambda halves: Fraction(halves, 2) * unit + offset)
    return rows, draw(st.tuples(*[reserved] * parties))


@given(scenarios())
def test_everything_agrees_with_the_definitions(scenario):
    rows, reserved = scenario
    best = sorted({row for row in rows if not any(beats(o, row) for o in rows)}, reverse=True)
    assert frontier.pareto_set(rows).tolist() == [rows.index(row) for row in best]
    assert frontier.is_efficient(rows).tolist() == [row in best for row in rows]

    gains = {row: [u - r for u, r in zip(row, reserved, strict=True)] for row in best}
    gains = {row: each for row, each in gains.items() if min(each) >= 0}
    ideal = [max(column) for column in zip(*gains.values(), strict=True)]

    def shares(each):
        return sorted(Fraction(gain, most) for gain, most in zip(each, ideal, strict=True) if most)

    solved = frontier.solutions(frontier.as_matrix(rows), reserved)
    for found, merit in zip(solved, (prod, shares), strict=True):
        most = max(map(merit, gains.values()), default=None)
        winners = [row for row, each in gains.items() if merit(each) == most]
        assert [rows[row] for row in found] == winners


def test_products_that_floats_and_int64_confuse_are_told_apart():
    n = 2**40
    assert frontier.nash_points([(n + 1, n - 1), (n, n), (n - 1, n + 1)], (0, 0)).tolist() == [1]
    assert frontier.nash_points([(3 * n, n), (n, 3 * n)], (0, 0)).tolist() == [0, 1]


@pytest.mark.parametrize("parties", [3, 5])
def test_a_frontier_of_many_blocks(parties, monkeypatch):
    monkeypatch.setattr(frontier, "_BLOCK", 100)
    rows = np.random.default_rng(1).integers(20, size=(600, parties))
    rows[:, 0] -= 3 * rows[:, 1:].sum(axis=1)
    pairs = rows[:, None] - rows[None]
    is_beaten = ((pairs >= 0).all(axis=2) & (pairs > 0).any(axis=2)).any(axis=0)
    assert 100 < (~is_beaten).sum() < len(rows)
    assert (frontier.is_efficient(rows) == ~is_beaten).all()


def test_a_description_is_in_each_partys_own_units():
    found = frontier.describe([(10, 0), (6, 60), (5, 50), (0, 100)], (1, 10), scales=(10, 100))
    assert found.facts == {
        "outcomes": 4,
        "pareto_size": 3,
        "pareto_size_rational": 1,
        "reserved": pytest.approx([0.1, 0.1]),
        "nash_utilities": [[0.6, 0.6]],
        "kalai_smorodinsky_utilities": [[0.6, 0.6]],
    }
    assert (found.frontier, len(found.sample)) == ([[1, 0], [0.6, 0.6], [0, 1]], 4)
