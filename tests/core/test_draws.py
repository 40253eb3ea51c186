import hashlib
import hmac
from collections import Counter

import pytest

from arena.core.draws import Draws, Stream
from arena.core.errors import Withheld

KEY = bytes(range(32))


def test_a_draw_is_the_first_masked_hmac_that_is_in_range():
    blocks = (hmac.digest(KEY, b"die\0" + n.to_bytes(8), hashlib.sha256) for n in range(100))
    expected = [1 + low for block in blocks if (low := block[-1] & 7) < 6][:20]
    stream = Stream(KEY, "die")
    assert [stream.integer(1, 6) for _ in range(20)] == expected


def test_drawing_under_one_label_shifts_no_other():
    draws = Draws(KEY, KEY[::-1])
    before = draws.public("b").integer(0, 10**9)
    draws.public("a").integer(0, 10**9)
    assert draws.public("b").integer(0, 10**9) == before != draws.private("b").integer(0, 10**9)


def test_every_order_is_equally_likely():
    stream = Stream(KEY, "order")
    counts = Counter(tuple(stream.shuffled("abc")) for _ in range(6000))
    chi_squared = sum((count - 1000) ** 2 / 1000 for count in counts.values())
    assert len(counts) == 6
    assert chi_squared < 20.5  # p = 0.001 with 5 degrees of freedom


def test_weights_are_kept_and_zero_is_never_drawn():
    stream = Stream(KEY, "weights")
    counts = Counter(stream.weighted([0, 1, 0, 3, 0]) for _ in range(4000))
    assert counts.keys() == {1, 3}
    assert abs(counts[3] - 3000) < 4 * 27.4


def test_a_range_wider_than_one_block_is_covered():
    stream = Stream(KEY, "wide")
    assert max(stream.integer(0, 2**600 - 1) for _ in range(50)).bit_length() == 600


def test_a_withheld_seed_is_never_guessed_at():
    with pytest.raises(Withheld):
        Draws(KEY, None).private("values")
