"""Differences between two sets of cells, on the seeds that both have finished."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
from scipy.special import bdtr

from arena.core.data import JsonObject
from arena.experiments.ratings.resampling import Floats, estimate
from arena.experiments.reports.grouping import agents_in, grouped, variant_of
from arena.experiments.reports.samples import Samples, Sums, seats_of
from arena.experiments.runs.plan import Cell

Cells = Sequence[Cell]

SIGNIFICANT = 0.05


def mcnemar(changes: Floats) -> JsonObject:
    """The exact test. A seed with several pairs counts once, by which way they lean."""
    rose, fell = int((changes > 1e-9).sum()), int((changes < -1e-9).sum())
    chance = min(1.0, 2 * float(bdtr(min(rose, fell), rose + fell, 0.5))) if rose + fell else 1.0
    return {"rose": rose, "fell": fell, "p": chance}


def difference(before: Sums, after: Sums, is_proportion: bool = False) -> JsonObject | None:
    """`after` less `before`. Both are resampled with the same weights, seed by seed."""
    seeds = np.flatnonzero(before.weights + after.weights)
    if not (before.weights.any() and after.weights.any()):
        return None
    old, new = before.resampled(seeds), after.resampled(seeds)
    counts = (int(np.count_nonzero(each.weights)) for each in (before, after))
    change = estimate(new - old, count := min(counts))
    found = {"before": float(old[0]), "after": float(new[0]), **change.to_json()}
    found |= {"seeds": count, "is_clear": change.excludes_zero, "mcnemar": None}
    if is_proportion:
        both = np.flatnonzero(before.weights * after.weights)
        old, new = (each.amounts[both] / each.weights[both] for each in (before, after))
        found["mcnemar"] = test = mcnemar(new - old)
        found["is_clear"] = change.excludes_zero and test["p"] < SIGNIFICANT
    return found


class Pairing:
    """Cells are paired with their like, as closely as the two sides allow.

    If one agent stands in for another, as when a condition changes its options, those two pair.
    """

    def __init__(self, samples: Samples, before: Cells, after: Cells) -> None:
        self._samples, self._sides = samples, (before, after)
        old, new = agents_in(before), agents_in(after)
        gone, come = [a for a in old if a not in new], [a for a in new if a not in old]
        self._counterparts = {agent: agent for agent in old if agent in new}
        if len(gone) == len(come) == 1:
            self._counterparts[gone[0]] = come[0]
        self._strata = [
            (one, other, samples.finished([*one, *other])) for one, other in self._matched()
        ]

    def _matched(self) -> list[tuple[Cells, Cells]]:
        def table(cell: Cell) -> Hashable:
            return variant_of(cell), *(self._counterparts.get(each, each) for each in cell.agents)

        keys: list[Callable[[Cell], Hashable]] = [
            lambda cell: (table(cell), cell.personas),
            table,
            variant_of,
        ]
        for key in keys:
            before, after = (grouped(side, key) for side in self._sides)
            if before.keys() == after.keys():
                return [(before[each], after[each]) for each in before]
        return [self._sides]

    def _sums(self, side: int, agent: str | None, name: str) -> Sums:
        total = np.zeros((2, self._samples.seeds))
        for stratum in self._strata:
            seats = seats_of(stratum[1] if side else stratum[0], agent, in_persona=False)
            total += np.array(self._samples.sums(seats, name)) * stratum[2]
        return Sums(*total)

    def of(self, name: str, old: str | None = None, new: str | None = None) -> JsonObject | None:
        is_binary = self._samples.is_proportion(self._sides[0][0].mechanism, name)
        is_binary &= name not in ("default_moves", "promises_honoured")
        return difference(self._sums(0, old, name), self._sums(1, new, name), is_binary)

    def differences(self) -> Iterator[JsonObject]:
        for old, new in [(None, None), *self._counterparts.items()]:
            agent = old if old == new else f"{old} → {new}"
            for name in self._samples.names(seats_of(self._sides[0], old, in_persona=False)):
                if found := self.of(name, old, new):
                    yield {"measure": name, "agent": agent, **found}
