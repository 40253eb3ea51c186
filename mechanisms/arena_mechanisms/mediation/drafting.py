"""Finding the draft with the largest product of gains over no deal, after Nash (1950)."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from math import prod
from operator import getitem
from typing import NamedTuple

from arena import Stream
from arena_mechanisms.mediation.comparisons import Draft, random_draft

MOST_ENUMERATED = 100_000

_POPULATION, _KEPT = 40, 4
_PATIENCE, _GENERATIONS = 10, 100


class Utility(NamedTuple):
    """A party's additive utility over drafts, in integers."""

    weights: Sequence[Sequence[int]]
    """For each issue, what each option adds."""
    no_deal: int

    def gain(self, draft: Draft) -> int:
        return sum(map(getitem, self.weights, draft)) - self.no_deal

    def gains(self) -> list[int]:
        """Return the gain of every draft, with the last issue changing fastest."""
        gains = [-self.no_deal]
        for row in self.weights:
            gains = [gain + weight for gain in gains for weight in row]
        return gains


def merit(gains: Sequence[int]) -> int:
    """The product of gains if all are above 0, and otherwise the worst gain, which ranks lower."""
    worst = min(gains)
    return prod(gains) if worst > 0 else worst


def best_of_all(sizes: Sequence[int], utilities: Sequence[Utility]) -> Draft:
    """Find the best draft by trying them all.

    A tie goes to the earlier option, in the first issue that differs.
    """
    merits = map(merit, zip(*(utility.gains() for utility in utilities), strict=True))
    drafts = product(*map(range, sizes))
    return max(zip(merits, drafts, strict=True), key=lambda each: each[0])[1]


def _child(sizes: Sequence[int], ranked: Sequence[Draft], stream: Stream) -> Draft:
    """Breed one draft.

    Each parent is the better of two drawn. Then uniform crossover, and mutation.
    """
    last = len(ranked) - 1
    parents = [ranked[min(stream.integer(0, last), stream.integer(0, last))] for _ in range(2)]
    child = []
    for issue, size in enumerate(sizes):
        mutation, parent = divmod(stream.integer(0, 2 * len(sizes) - 1), 2)
        child.append(parents[parent][issue] if mutation else stream.integer(0, size - 1))
    return tuple(child)


def best_found(sizes: Sequence[int], utilities: Sequence[Utility], stream: Stream) -> Draft:
    """Look for the best draft by a genetic search, which may miss it."""

    @cache
    def rank(draft: Draft) -> tuple[int, Draft]:
        return -merit([utility.gain(draft) for utility in utilities]), draft

    ranked = sorted((random_draft(sizes, stream) for _ in range(_POPULATION)), key=rank)
    stale = 0
    for _ in range(_GENERATIONS):
        to_beat = rank(ranked[0])[0]
        children = [_child(sizes, ranked, stream) for _ in range(_POPULATION - _KEPT)]
        ranked = sorted([*ranked[:_KEPT], *children], key=rank)
        stale = 0 if rank(ranked[0])[0] < to_beat else stale + 1
        if stale == _PATIENCE:
            break
    return ranked[0]


def nash_draft(utilities: Sequence[Utility], stream: Stream) -> Draft | None:
    """Return the best draft found, or None if none beats no deal for everyone."""
    sizes = [len(row) for row in utilities[0].weights]
    if prod(sizes) <= MOST_ENUMERATED:
        draft = best_of_all(sizes, utilities)
    else:
        draft = best_found(sizes, utilities, stream)
    return draft if all(utility.gain(draft) > 0 for utility in utilities) else None
