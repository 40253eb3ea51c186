"""Arguments in the forms that hosts send read the same as clean ones."""

import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.core.arguments import read_arguments
from arena.core.errors import InputError

AMOUNT = {"type": ["number", "string"]}
LOT = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "price": AMOUNT,
        "count": {"type": "integer"},
        "sealed": {"type": "boolean"},
        "grade": {"type": "string", "enum": ["a", "b"]},
    },
    "required": ["name"],
}
SCHEMA = {
    "properties": {
        "lots": {"anyOf": [{"type": "integer"}, {"type": "array", "items": LOT, "minItems": 1}]},
        "lot": LOT,
        "caps": {"type": "object", "additionalProperties": {"type": "integer"}},
        "greeting": {"type": "string", "default": "Hello"},
        "values": {"type": "array", "items": {}},
        "action": {"type": "object"},
    }
}

NAMES = st.sampled_from(["7", "true", "null", "[1]", "0.50", "", "tea"])
LOTS = st.fixed_dictionaries(
    {"name": NAMES},
    optional={
        "price": st.integers(0, 2**53 - 1),
        "count": st.integers(-9, 9),
        "sealed": st.booleans(),
    },
)
CLEAN = st.fixed_dictionaries(
    {},
    optional={
        "lots": st.integers(0, 9) | st.lists(LOTS, min_size=1, max_size=3),
        "caps": st.dictionaries(NAMES, st.integers(0, 9), max_size=2),
    },
)


def garbled(value, random):
    if isinstance(value, list):
        value = [garbled(item, random) for item in value]
    elif isinstance(value, dict):
        blanks = {key: random.choice([None, ""]) for key in LOT["properties"] if "name" in value}
        value = blanks | {key: garbled(item, random) for key, item in value.items()}
    return json.dumps(value) if not isinstance(value, str) and random.random() < 0.5 else value


@given(CLEAN, st.randoms())
def test_any_mix_of_quoting_and_blanks_reads_as_the_clean_arguments(clean, random):
    sent = {"lot": None, "values": ""} | {key: garbled(each, random) for key, each in clean.items()}
    read = read_arguments(sent, SCHEMA)
    assert json.dumps(read, sort_keys=True) == json.dumps(clean, sort_keys=True)


@given(st.decimals(allow_nan=False, allow_infinity=False, min_value=-(10**20), max_value=10**20))
def test_no_amount_is_changed(amount):
    for lot in ({"name": "x", "price": str(amount)}, {"name": "x", "count": str(amount)}):
        (read,) = [v for k, v in read_arguments({"lot": lot}, SCHEMA)["lot"].items() if k != "name"]
        assert Fraction(read) == Fraction(amount)


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ({"lot": '{"name": "x", "price": 0.1000000000000000055}'}, "0.1000000000000000055"),
        ({"lot": {"name": "x", "price": "0.10"}}, "0.10"),
        ({"lot": {"name": "x", "price": "1e-05"}}, "0.00001"),
        ({"lot": {"name": "x", "price": "10.0"}}, 10),
        ({"lot": {"name": "x", "price": "1/3"}}, "1/3"),
        ({"lot": {"name": "x", "price": "1,200"}}, "1,200"),
        ({"lot": {"name": "x", "price": "true"}}, "true"),
    ],
)
def test_an_amount_keeps_its_digits(sent, read):
    assert read_arguments(sent, SCHEMA)["lot"]["price"] == read


@pytest.mark.parametrize(
    "sent",
    [
        {"greeting": ""},
        {"lots": "2.5"},
        {"lots": "[1, 2"},
        {"lot": {"name": "x", "sealed": "yes", "count": "true"}},
        {"lot": {"name": "x", "sealed": "1"}},
        {"caps": '{"a": 1, "a": 2}'},
        {"values": ["5", None, {"brief": ""}]},
        {"action": {"bid": "5", "message": None}},
    ],
)
def test_what_is_meant_as_it_stands_or_is_unclear_is_left_alone(sent):
    assert read_arguments(sent, SCHEMA) == sent


def test_a_list_or_object_that_can_only_be_a_placeholder_is_left_out():
    assert read_arguments({"lot": {"name": "", "price": None}, "lots": "null"}, SCHEMA) == {}


def test_text_within_text_is_refused_past_the_limit_of_nesting():
    nested = "[" * 12 + json.dumps("[" * 12 + "]" * 12) + "]" * 12
    with pytest.raises(InputError, match="nested"):
        read_arguments({"values": nested}, SCHEMA, guess=True)
