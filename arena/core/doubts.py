"""Finds what in a spreadsheet is probably not meant as it stands: totals, and slips in names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.core.headings import folded

_TOTALS = re.compile(
    r"((grand |sub|sub-)?totals?|sum|average|mean|median|summe|gesamt|totaal|totale|somme|suma)"
    r"($|[:(]| \(| (of|bids?|amounts?)\b)"
)
_TYPO_LIKENESS = 0.85
_SHORTEST_TYPO = 4
_LONGEST_TYPO = 60
_HALF_A_CENT = Fraction(1, 200)

Amounts = Sequence[Amount | None]
"""A row's amounts, with None for an empty cell."""


def is_called_a_total(name: str) -> bool:
    return bool(_TOTALS.match(folded(name)))


class _Sums(NamedTuple):
    """For each column, the total of some rows and how many of them are above 0."""

    totals: Sequence[Amount]
    counts: Sequence[int]

    def add(self, row: Amounts, sign: int = 1) -> "_Sums":
        return _Sums(
            [total + sign * (each or 0) for total, each in zip(self.totals, row, strict=True)],
            [count + sign * bool(each) for count, each in zip(self.counts, row, strict=True)],
        )

    def are_summed_by(self, row: Amounts, fewest: int) -> bool:
        return any(row) and all(
            each == total and count >= fewest
            for each, total, count in zip(row, self.totals, self.counts, strict=True)
            if each
        )

    def are_averaged_by(self, row: Amounts, fewest: int) -> bool:
        return any(row) and all(
            count >= fewest and abs(each - Fraction(total, count)) <= _HALF_A_CENT
            for each, total, count in zip(row, self.totals, self.counts, strict=True)
            if each
        )


def summary_rows(rows: Sequence[Amounts], is_whole: bool = True) -> Iterator[tuple[int, str]]:
    """The positions of rows that add up or average the others, each with which it does.

    Two amounts often add up to a third by chance, so that counts only at the foot of the whole
    table, where totals usually are. Anywhere else it takes three.
    """
    if len(rows) < 3:
        return
    columns = [[each or 0 for each in column] for column in zip(*rows, strict=True)]
    whole = _Sums(list(map(sum, columns)), [sum(map(bool, column)) for column in columns])
    above, last = _Sums([0] * len(columns), [0] * len(columns)), len(rows) - 1
    for at, row in enumerate(rows):
        ends = is_whole and (at == last or (at == last - 1 and above.are_averaged_by(rows[-1], 2)))
        if above.are_summed_by(row, 2 if ends else 3):
            yield at, "the sum of the rows above it"
        elif any(row) and all(2 * a == b for a, b in zip(row, whole.totals, strict=True) if a):
            if whole.add(row, -1).are_summed_by(row, 3):
                yield at, "the sum of all the other rows"
        elif ends and row not in rows[:at] and above.are_averaged_by(row, 3):
            yield at, "the average of the rows above it"
        elif ends and len(columns) > 1 and _is_a_weighted_sum(columns, at):
            yield at, "the sum of each quantity above it times its price"
        above = above.add(row)


def _is_a_weighted_sum(columns: Sequence[Sequence[Amount]], at: int) -> bool:
    prices, quantities = columns[0], columns[-1]
    spent = sum(price * count for price, count in zip(prices[:at], quantities, strict=False))
    return at > 1 and (prices[at], quantities[at]) == (spent, sum(quantities[:at])) and spent > 0


def _tags(name: str) -> tuple[str, ...]:
    """ "Room A" and "Room 12" are meant to differ from their neighbours by one character."""
    return tuple(word for word in name.split() if len(word) < 3 or any(map(str.isdigit, word)))


def _spellings(name: str) -> Iterator[object]:
    """Two names share one of these if they differ by one letter, or by spacing or leading 0s."""
    yield re.sub(r"(?<![0-9.])0+(?=[0-9])|(?<![0-9])[\s.-]|[\s.-](?![0-9])", "", name)
    if _SHORTEST_TYPO <= len(name) <= _LONGEST_TYPO:
        tags = _tags(name)
        yield tags, name
        yield from ((tags, name[:at] + name[at + 1 :]) for at in range(len(name)))


def likely_typos(uses: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Each folded name that is nearly one which is used more often, or as often and earlier."""
    first: dict[object, str] = {}
    earlier = defaultdict[tuple[str, ...], list[str]](list)
    for name in sorted(uses, key=lambda each: -uses[each]):
        near = [first[each] for each in _spellings(name) if each in first]
        if not near and uses[name] == 1:
            near = get_close_matches(name, earlier[_tags(name)], n=1, cutoff=_TYPO_LIKENESS)
        if near:
            yield name, near[0]
        first |= {each: name for each in _spellings(name) if each not in first}
        earlier[_tags(name)].append(name)
