"""The questions put to one party, and its answers."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from arena import Stream

Draft = tuple[int, ...]
"""One choice for each issue."""

Pair = tuple[Draft | None, Draft | None]
"""Two outcomes, of which None is no deal."""

ANSWERS = ("a", "b", "same")


class Observation(NamedTuple):
    """A pair of outcomes, and how strongly a party's answers favour the first."""

    pair: Pair
    win: Fraction
    """The first outcome's share of one win."""


def random_draft(sizes: Sequence[int], stream: Stream) -> Draft:
    return tuple(stream.integer(0, size - 1) for size in sizes)


def _drawn_pair(sizes: Sequence[int], stream: Stream, has_no_deal: bool) -> Pair:
    first = second = random_draft(sizes, stream)
    if has_no_deal:
        return (first, None) if stream.integer(0, 1) else (None, first)
    while second == first:
        second = random_draft(sizes, stream)
    return first, second


class Interview:
    """The questions put to one party, and its answers.

    Every pair is asked twice, in opposite orders and on different pages.
    """

    def __init__(self, sizes: Sequence[int], pairs: int, page: int, stream: Stream) -> None:
        self._pairs = [_drawn_pair(sizes, stream, number % 4 == 0) for number in range(pairs)]
        self._halves: list[list[int]] = [[] for _ in self._pairs]
        """For each pair, the half wins that each answer gave its first outcome."""
        self._pages: list[tuple[list[int], bool]] = []
        for is_swapped in (False, True):
            order = stream.shuffled(range(pairs))
            self._pages += [(order[at : at + page], is_swapped) for at in range(0, pairs, page)]
        self.pages = len(self._pages)

    def questions(self, page: int) -> list[Pair]:
        numbers, is_swapped = self._pages[page]
        pairs = (self._pairs[number] for number in numbers)
        return [(b, a) if is_swapped else (a, b) for a, b in pairs]

    def record(self, page: int, answers: Sequence[str]) -> None:
        numbers, is_swapped = self._pages[page]
        for number, answer in zip(numbers, answers, strict=True):
            halves = {"a": 2, "same": 1, "b": 0}[answer]
            self._halves[number].append(2 - halves if is_swapped else halves)

    def observations(self) -> Iterator[Observation]:
        for pair, halves in zip(self._pairs, self._halves, strict=True):
            if halves:
                yield Observation(pair, Fraction(sum(halves), 2 * len(halves)))

    def consistency(self) -> Fraction | None:
        """Of the pairs answered in both orders, the share whose answers agree."""
        agree = [halves[0] == halves[1] for halves in self._halves if len(halves) == 2]
        return Fraction(sum(agree), len(agree)) if agree else None
