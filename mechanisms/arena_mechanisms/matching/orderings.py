"""Numbers the rankings and generates the assignments, of which there are too many to store."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import factorial

from arena import Space

Ranking = list[int]

_orders = lru_cache(maxsize=16)(factorial)


@lru_cache(maxsize=16)
def ordered_subsets(options: range) -> Space[Ranking]:
    """Every list of distinct options. The first is empty."""

    def subset_at(index: int) -> Ranking:
        left, chosen = list(options) if index else [], []
        while index:
            index, pick = divmod(index - 1, len(left))
            chosen.append(left.pop(pick))
        return chosen

    size = 1
    for count in range(1, len(options) + 1):
        size = 1 + count * size
    return Space(size, subset_at)


def full_rankings(count: int, first: int = 0) -> Space[Ranking]:
    """Every order of `count` options. The first begins with `first`."""

    def ranking_at(index: int) -> Ranking:
        left, chosen = [*range(first, count), *range(first)], []
        while left:
            index, pick = divmod(index, len(left))
            chosen.append(left.pop(pick))
        return chosen

    return Space(_orders(count), ranking_at)


def numbering_cost(options: int) -> int:
    """The work of finding one list by its number, in units of `rule_cost`."""
    return options + options * options // 200


def assignments(seats: int, capacities: Sequence[int]) -> Iterator[list[int | None]]:
    """Every way to give each seat one option or none, within the capacities."""
    room = list(capacities)
    held: list[int | None] = [None] * seats
    yield list(held)
    seat = seats - 1
    while seat >= 0:
        current = held[seat]
        if current is not None:
            room[current] += 1
        later = range(0 if current is None else current + 1, len(room))
        held[seat] = following = next((option for option in later if room[option]), None)
        if following is None:
            seat -= 1
        else:
            room[following] -= 1
            yield list(held)
            seat = seats - 1
