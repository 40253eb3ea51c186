import json
import struct

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from arena.core.data import exact
from arena.core.errors import InputError
from arena.ledger.canonical import canonical, from_base64url, parse_canonical, to_base64url
from tests.support.reference import reference

keys = st.text(st.sampled_from('a\x00\x7f"\\é\u2028\ue000\uffff\U00010000😀'), max_size=3)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=6),
)


@given(values)
def test_it_agrees_with_an_independent_rfc_8785(value):
    assert canonical(value) == rfc8785.dumps(value)
    assert parse_canonical(rfc8785.dumps(value)) == value


def test_the_rfc_8785_documents_are_reproduced_unless_they_hold_fractions():
    reproduced = []
    for document in reference("vectors/rfc8785.json")["documents"]:
        expected = bytes.fromhex(document["output_hex"])
        if document["name"] == "values":
            with pytest.raises(InputError, match="not an integer"):
                parse_canonical(expected)
            text_only = {k: v for k, v in json.loads(document["input"]).items() if k != "numbers"}
            assert (
                canonical(text_only).partition(b'"string"')[2] == expected.partition(b'"string"')[2]
            )
        else:
            assert canonical(exact(json.loads(document["input"]))) == expected
            reproduced.append(document["name"])
    assert len(reproduced) == 5


def test_the_rfc_8785_numbers_are_reproduced_if_safe_integers_and_otherwise_refused():
    numbers = reference("vectors/rfc8785.json")["numbers"]
    assert len(numbers) == 7
    for vector in numbers:
        (number,) = struct.unpack(">d", bytes.fromhex(vector["ieee754_hex"].zfill(16)))
        if number.is_integer() and abs(number) < 2**53:
            assert canonical(exact(number)).decode() == vector["output"]
        else:
            with pytest.raises(InputError):
                parse_canonical(vector["output"].encode())


@pytest.mark.parametrize(
    "encoded",
    [
        b'{"b":1,"a":2}',
        b'{"a":1,"a":1}',
        b"[1, 2]",
        b"1.0",
        b"-0",
        b"NaN",
        b'"\\u0061"',
        b'"\\ud800"',
    ],
)
def test_a_second_spelling_is_refused(encoded):
    with pytest.raises(InputError):
        parse_canonical(encoded)


@pytest.mark.parametrize("text", ["QQ==", "QR", "Q Q", "Q", "+/8", "é"])
def test_base64url_has_one_spelling(text):
    assert from_base64url(to_base64url(b"A")) == b"A"
    with pytest.raises(InputError):
        from_base64url(text)
