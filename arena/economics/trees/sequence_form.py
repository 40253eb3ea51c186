"""A game tree as arrays over each seat's sequences (von Stengel 1996), for the solvers."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.economics.trees.tree import InfoSet, Tree

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class _Level(NamedTuple):
    """The information sets at which a seat has made the same number of moves."""

    sequences: slice
    starts: Indices
    """Where each set's sequences begin, counted from the level's first."""
    parents: Indices


class SeatSequences:
    """One seat's sequences, renumbered level by level so that each pass is a few array operations.

    A strategy is an array with the chance of each sequence's last action, and 1 at index 0.
    """

    def __init__(self, infosets: Sequence[InfoSet]) -> None:
        self.infosets = sorted(infosets, key=lambda infoset: infoset.depth)
        self.sizes = np.array([1, *(len(each.actions) for each in self.infosets)], dtype=np.intp)
        """The number of actions at each set. The empty sequence counts as a set of its own."""
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.count = int(self.sizes.sum())
        firsts = np.array([0, *(each.first for each in self.infosets)], dtype=np.intp)
        self.renumbered = np.empty(self.count, dtype=np.intp)
        """For each sequence as the tree numbers it, its number here."""
        places = np.arange(self.count)
        self.renumbered[places + np.repeat(firsts - self.starts, self.sizes)] = places
        self.parents = self.renumbered[[0, *(each.parent for each in self.infosets)]]
        self._parent_of_sequence = np.repeat(self.parents, self.sizes)
        self._levels, at = [], 1
        for _, level in groupby(infoset.depth for infoset in self.infosets):
            sets = slice(at, at := at + len(list(level)))
            low = int(self.starts[sets.start])
            span = slice(low, low + int(self.sizes[sets].sum()))
            self._levels.append(_Level(span, self.starts[sets] - low, self.parents[sets]))

    def strategy_from(self, weights: Floats) -> Floats:
        """Return the strategy in proportion to the weights. It is uniform where they are all 0."""
        totals = np.repeat(np.add.reduceat(weights, self.starts), self.sizes)
        strategy: Floats = np.repeat(1 / self.sizes, self.sizes)
        np.divide(weights, totals, out=strategy, where=totals > 0)
        return strategy

    def plan(self, strategy: Floats) -> Floats:
        """Return the chance that the seat's own actions allow each sequence."""
        plan = strategy.copy()
        for level in self._levels[1:]:
            plan[level.sequences] *= plan[self._parent_of_sequence[level.sequences]]
        return plan

    def regrets(self, payoffs: Floats, strategy: Floats) -> Floats:
        """Return what each action would gain over the strategy at its set. `payoffs` is used up."""
        for level in reversed(self._levels):
            expected = payoffs[level.sequences] * strategy[level.sequences]
            np.add.at(payoffs, level.parents, np.add.reduceat(expected, level.starts))
        at_sets: Floats = np.add.reduceat(payoffs * strategy, self.starts)
        return payoffs - np.repeat(at_sets, self.sizes)

    def best_value(self, payoffs: Floats) -> float:
        """Return the value of a best response. `payoffs` is used up."""
        for level in reversed(self._levels):
            best = np.maximum.reduceat(payoffs[level.sequences], level.starts)
            np.add.at(payoffs, level.parents, best)
        return float(payoffs[0])


class SequenceForm:
    """A tree's expected payoffs, with one row for each combination of sequences that ends play."""

    def __init__(self, tree: Tree) -> None:
        self.seats = [SeatSequences(infosets) for infosets in tree.infosets]
        leaves = [(played, float(chance), leaf) for leaf, chance, played in tree.leaves()]
        played, chances, ends = zip(*leaves, strict=True)
        distinct = {id(leaf): leaf.utilities for leaf in ends}
        sums = set(map(sum, distinct.values()))
        self.is_two_seat_constant_sum = len(self.seats) == 2 and len(sums) == 1
        as_floats = {key: [float(each) for each in exact] for key, exact in distinct.items()}
        weighted = np.array([as_floats[id(leaf)] for leaf in ends]).T * np.array(chances)
        numbers: dict[tuple[int, ...], int] = {}
        row_of = [numbers.setdefault(each, len(numbers)) for each in played]
        rows = np.array(list(numbers), dtype=np.intp)
        self.sequences = [seat.renumbered[at] for seat, at in zip(self.seats, rows.T, strict=True)]
        """For each seat, its sequence in each row."""
        self.payoffs = [np.bincount(row_of, each, len(rows)) for each in weighted]
        """For each seat, its payoff in each row, times the chance that the draws allow the row."""

    def payoffs_against(self, seat: int, plans: Sequence[Floats]) -> Floats:
        """Return what the seat expects from the plays that end after each of its sequences."""
        weighted = self.payoffs[seat]
        for other, plan in enumerate(plans):
            if other != seat:
                weighted = weighted * plan[self.sequences[other]]
        return np.bincount(self.sequences[seat], weighted, self.seats[seat].count).astype(float)

    def evaluate(self, strategies: Sequence[Floats]) -> tuple[list[float], float]:
        """Return each seat's expected payoff, and the NashConv of the strategies."""
        plans = [seat.plan(its) for seat, its in zip(self.seats, strategies, strict=True)]
        values, nash_conv = [], 0.0
        for index, seat in enumerate(self.seats):
            payoffs = self.payoffs_against(index, plans)
            values.append(float((payoffs * plans[index]).sum()))
            nash_conv += max(0.0, seat.best_value(payoffs) - values[-1])
        return values, nash_conv
