"""Chance that anyone can replay. Each label is its own stream, so draws never shift others."""

import hmac
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from arena.core.errors import Withheld

T = TypeVar("T")


class Stream:
    """The draws under one key and label: HMAC-SHA-256 over a counter, with rejection."""

    __slots__ = ("_counter", "_key", "_prefix")

    def __init__(self, key: bytes, label: str) -> None:
        self._key = key
        self._prefix = label.encode() + b"\0"
        self._counter = 0

    def block(self) -> bytes:
        """The next 32 bytes."""
        message = self._prefix + self._counter.to_bytes(8)
        self._counter += 1
        return hmac.digest(self._key, message, "sha256")

    def integer(self, low: int, high: int) -> int:
        """A uniform integer from `low` to `high`, both included."""
        if high < low:
            raise ValueError("the range to draw from is empty")
        bits = (high - low).bit_length()
        while True:
            drawn = int.from_bytes(self.block())
            for _ in range((bits - 1) // 256):
                drawn = drawn << 256 | int.from_bytes(self.block())
            drawn &= (1 << bits) - 1
            if drawn <= high - low:
                return low + drawn

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def weighted(self, weights: Iterable[int]) -> int:
        """An index, with a chance proportional to its weight."""
        totals = list(accumulate(weights))
        return bisect_right(totals, self.integer(0, totals[-1] - 1))

    def shuffled(self, items: Iterable[T]) -> list[T]:
        order = list(items)
        for last in range(len(order) - 1, 0, -1):
            other = self.integer(0, last)
            order[last], order[other] = order[other], order[last]
        return order


@dataclass(frozen=True, slots=True)
class Draws:
    """A match's chance. A key is None where a redacted transcript leaves out its seed."""

    public_key: bytes | None
    private_key: bytes | None

    def public(self, label: str) -> Stream:
        """Draws that every reader may check afterwards: coins, speaking orders."""
        if self.public_key is None:
            raise Withheld("the public seed is withheld")
        return Stream(self.public_key, label)

    def private(self, label: str) -> Stream:
        """Draws that would give away a seat's secrets: values, hidden objectives."""
        if self.private_key is None:
            raise Withheld("the private seed is withheld")
        return Stream(self.private_key, label)
