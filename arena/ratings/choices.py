"""Fits Luce's model of choice, which Bradley-Terry and Plackett-Luce share, by Newton's method.

An entrant wins a contest with a chance in proportion to exp(strength), and an entrant's strength is
a weighted sum of the parameters. No library is used, because this code fits all 1,000 resamples at
once.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from arena.core.errors import ArenaError
from arena.ratings.resampling import Floats, seed_weights

_MAX_STEPS = 500
_GUIDED_STEPS = 4
_SETTLED = 1e-10
_CLOSE_ENOUGH = 1e-4  # a resample is left within about 1% of its distance from the best fit
_CELLS_AT_ONCE = 2_000_000
_LEAST_PENALTY = 1e-8  # strengths are fixed only up to a constant


def tabulate(
    rows: Sequence[int] | NDArray[np.intp],
    columns: Sequence[int] | NDArray[np.intp],
    shape: tuple[int, int],
    amounts: Floats | None = None,
) -> sparse.csr_array:
    """A table of sums, or of counts if there are no amounts."""
    amounts = np.ones(len(rows)) if amounts is None else amounts
    return sparse.csr_array((amounts, (np.asarray(rows), np.asarray(columns))), shape=shape)


class Contests:
    """A set of contests between entrants, to which Luce's model can be fitted."""

    def __init__(self, lineups: Sequence[tuple[int, ...]], design: Floats, penalty: float) -> None:
        """`lineups` has each match's entrants, and `design` a row of weights for each entrant."""
        numbers: dict[tuple[int, ...], int] = {}
        self._kind_of = [numbers.setdefault(tuple(sorted(each)), len(numbers)) for each in lineups]
        self._design, self._penalty = design, max(penalty, _LEAST_PENALTY)
        size = self._size = len(design)
        self._entered = tabulate(
            [number for each, number in numbers.items() for _ in each],
            [entrant for each in numbers for entrant in each],
            (len(numbers), size),
        )
        ones = sparse.csr_array(np.ones((1, size)))
        self._together = sparse.csr_array(
            sparse.kron(self._entered, ones).multiply(sparse.kron(ones, self._entered))
        )

    def fit(self, block_of: NDArray[np.intp], won: sparse.csr_array) -> Floats:
        """The parameters, in a row for each resample. `won` is by block and entrant."""
        blocks, kinds = won.shape[0], self._entered.shape[0]
        played, weights = tabulate(block_of, self._kind_of, (blocks, kinds)), seed_weights(blocks)
        whole = weights[:1] @ played
        best = self._maximize(whole, weights[:1] @ won, np.zeros(self._design.shape[1]))
        fitted, guide = [best], np.linalg.inv(self._curvature(best, whole)[0])
        at_once = max(_CELLS_AT_ONCE // max(kinds, self._size**2), 1)
        for first in range(1, len(weights), at_once):
            some = weights[first : first + at_once]
            fitted.append(self._maximize(some @ played, some @ won, best[0], guide))
        return np.concatenate(fitted)

    def _maximize(
        self, played: Floats, won: Floats, start: Floats, guide: Floats | None = None
    ) -> Floats:
        """Maximize the likelihood. `guide`, the whole data's inverse curvature, speeds up
        resamples.
        """
        fitted, going = np.tile(start, (len(played), 1)), np.arange(len(played))
        settled = np.full(len(played), _SETTLED)
        for count in range(_MAX_STEPS):
            here, contests = fitted[going], played[going]
            slope = (won[going] - self._expected(here, contests)) @ self._design
            slope -= self._penalty * here
            if guide is not None and count < _GUIDED_STEPS:
                step: Floats = slope @ guide
            else:
                step = np.linalg.solve(self._curvature(here, contests), slope[..., None])[..., 0]
            # Shortened like this, Newton's step on a logistic likelihood cannot overshoot.
            spread = np.ptp(step @ self._design.T, axis=1, keepdims=True) + 1e-12
            fitted[going] += step * np.log1p(spread) / spread
            promised = (slope * step).sum(axis=1)
            if guide is not None and count == 0:
                settled += _CLOSE_ENOUGH * promised
            going = going[promised > settled[going]]
            if not going.size:
                return fitted
        raise ArenaError("the fit of the ratings did not converge")

    def _expected(self, fitted: Floats, played: Floats) -> Floats:
        """Each entrant's expected wins."""
        odds = np.exp(fitted @ self._design.T)
        expected: Floats = odds * ((played / (odds @ self._entered.T)) @ self._entered)
        return expected

    def _curvature(self, fitted: Floats, played: Floats) -> Floats:
        design, size = self._design, self._size
        odds = np.exp(fitted @ design.T)
        shared = ((played / (odds @ self._entered.T) ** 2) @ self._together).reshape(-1, size, size)
        by_entrant = shared * -odds[:, :, None] * odds[:, None, :]
        by_entrant[:, np.arange(size), np.arange(size)] += self._expected(fitted, played)
        curvature: Floats = design.T @ by_entrant @ design + self._penalty * np.eye(len(design.T))
        return curvature
