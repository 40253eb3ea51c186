from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.core.amounts import read_amount, show_amount, write_amount
from arena.core.data import exact, read_json
from arena.core.errors import InputError


@given(st.fractions(min_value=-(10**30), max_value=10**30, max_denominator=10**20))
def test_an_amount_survives_being_written(amount):
    written = write_amount(amount)
    assert read_amount(written) == amount
    assert isinstance(written, str) or abs(written) < 2**53


@pytest.mark.parametrize(
    "written", [True, 1.5, None, "", "1e3", "1/0", "1,5", " 1", "١٢", "nan", "1_0", "9" * 500]
)
def test_only_plain_numerals_are_amounts(written):
    with pytest.raises(InputError):
        read_amount(written)


@pytest.mark.parametrize(
    ("amount", "shown"),
    [
        (100, "100"),
        (0, "0"),
        (Fraction(-25, 2), "-12.5"),
        (Fraction(1, 3), "about 0.3333"),
        (Fraction(1, 10**7), "about 1e-07"),
    ],
)
def test_a_rounded_amount_says_so(amount, shown):
    assert show_amount(amount) == shown


def test_exact_removes_floats_without_changing_an_amount():
    given = {
        "a": (5.0, 12.5, 0.1, Decimal("1.50"), Fraction(1, 3), np.int64(7), np.float64(2), True)
    }
    assert exact(given) == {"a": [5, "12.5", "0.1", "1.50", "1/3", 7, 2, True]}
    assert exact(given)["a"][-1] is True


@pytest.mark.parametrize(
    "value",
    [float("nan"), float("inf"), 2**53, 1e300, Decimal("1e-999999"), {1: 2}, {1}, b"x", object()],
)
def test_exact_refuses_what_json_would_bend(value):
    with pytest.raises(InputError):
        exact(value)


def test_a_structure_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(InputError, match="nested"):
        exact(loop)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"bid": 1, "bid": 2}', "twice"),
        ('{"bid": NaN}', "finite"),
        ('{"bid": 12', "not valid JSON"),
        ("[" * 100_000, "nested"),
        ("9" * 10_000, "not valid JSON"),
    ],
    ids=["repeated", "nan", "cut", "deep", "long"],
)
def test_ambiguous_json_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_json(text)
