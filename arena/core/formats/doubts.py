"""Finds likely mistakes in a spreadsheet: rows that are totals, and misspelt names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import accumulate, islice
from operator import add, mul

from arena.core.formats.currencies import without_currency
from arena.core.formats.headings import folded

_TOTALS = re.compile(
    r"((grand |sub|sub-)?totals?|sum|average|mean|median|summe|gesamt|totaal|totale|somme|suma)"
    r"($|[:(]| \(| (of|bids?|amounts?|(in|ex)[ck]l?|(in|ex)cluding|with|without|net|gross)\b)"
)
_TYPO_LIKENESS = 0.85
_MOST_CANDIDATES = 20
_SHORTEST_TYPO = 4
_LONGEST_TYPO = 60

SCALE = 10**6
_HALF_A_CENT = SCALE // 200

Amounts = Sequence[int]
"""A row's amounts, times SCALE, with 0 for an empty cell."""


def is_called_a_total(name: str) -> bool:
    return bool(_TOTALS.match(folded(without_currency(name))))


def _is_summary(
    row: Amounts, columns: Sequence[Amounts], fewest: int, is_mean: bool = False
) -> bool:
    """Whether each amount of the row is the sum, or the mean, of enough others in its column."""
    for amount, column in zip(row, columns, strict=True):
        count = sum(map(bool, column))
        gap = abs(amount * (count if is_mean else 1) - sum(column))
        if amount and (count < fewest or gap > _HALF_A_CENT * count * is_mean):
            return False
    return any(row)


def _is_a_weighted_sum(row: Amounts, columns: Sequence[Amounts]) -> bool:
    prices, quantities = columns[0], columns[-1]
    spent = sum(map(mul, prices, quantities))
    is_both = row[0] * SCALE == spent > 0 and row[-1] == sum(quantities)
    return is_both and len(columns) > 1 and len(prices) > 1


def _candidates(columns: Sequence[Amounts]) -> list[int]:
    """The few rows worth a closer look: the last two, and those that match a running total."""
    found = {len(columns[0]) - 2, len(columns[0]) - 1}
    for column in columns:
        whole, running = sum(column), enumerate(zip(column, accumulate(column), strict=True))
        matches = (at for at, (each, total) in running if each and 2 * each in (total, whole))
        found.update(islice(matches, _MOST_CANDIDATES))
    return sorted(found)


def _subtotals(rows: Sequence[Amounts]) -> list[int]:
    """The rows that close each group, if the whole table is groups that end in their own sums.

    A last row with the sum of those sums is listed too. Equal neighbours look like a group of one
    and its sum, so it takes two longer groups.
    """
    ends: list[int] = []
    running, start, longer = [0] * len(rows[0]), 0, 0
    for at, row in enumerate(rows):
        if any(row) and list(row) == running:
            ends.append(at)
            running, start, longer = [0] * len(row), at + 1, longer + (at - start > 1)
        else:
            running = list(map(add, running, row))
    if longer < 2:
        return []
    if start == len(rows) - 1 and _is_summary(
        rows[-1], list(zip(*(rows[at] for at in ends), strict=True)), 1
    ):
        return [*ends, start]
    return ends if start == len(rows) else []


def summary_rows(rows: Sequence[Amounts], is_whole: bool = True) -> Iterator[tuple[int, str]]:
    """The positions of rows that add up or average the others, each with which it does.

    Two amounts often add up to a third by chance, so that counts only at the foot of the whole
    table, where totals usually are. Anywhere else it takes three.
    """
    columns, last = list(zip(*rows, strict=True)), len(rows) - 1
    for at in _candidates(columns) if last > 1 and columns else ():
        row, above = rows[at], [column[:at] for column in columns]
        is_over_a_mean = at == last - 1 and _is_summary(rows[last], above, 2, is_mean=True)
        is_at_foot = is_whole and (at == last or is_over_a_mean)
        if _is_summary(row, above, 2 if is_at_foot else 3):
            yield at, "the sum of the rows above it"
        elif _is_summary(row, [column[:at] + column[at + 1 :] for column in columns], 3):
            yield at, "the sum of all the other rows"
        elif is_at_foot and row not in rows[:at] and _is_summary(row, above, 3, is_mean=True):
            yield at, "the average of the rows above it"
        elif is_at_foot and _is_a_weighted_sum(row, above):
            yield at, "the sum of each quantity above it times its price"
    for at in _subtotals(rows) if rows else ():
        yield at, "the sum of a group of rows above it"


def _tags(name: str) -> tuple[str, ...]:
    """Return a name's short or numbered words, which tell "Room A" from "Room B" on purpose."""
    return tuple(word for word in name.split() if len(word) < 3 or any(map(str.isdigit, word)))


def _spellings(name: str) -> Iterator[object]:
    """Yield keys that two names share if they differ by a letter, spacing or leading zeros."""
    yield re.sub(r"(?<![0-9.])0+(?=[0-9])|(?<![0-9])[\s.-]|[\s.-](?![0-9])", "", name)
    if _SHORTEST_TYPO <= len(name) <= _LONGEST_TYPO:
        tags = _tags(name)
        yield tags, name
        yield from ((tags, name[:at] + name[at + 1 :]) for at in range(len(name)))


def likely_typos(uses: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Yield pairs of a likely typo and the commoner, or earlier, name that it resembles."""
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
