"""Walks the polytope {x >= 0 : Mx <= 1} of a positive integer matrix, by integer pivoting.

No library is used, because the results must be exact. Ties in the ratio test are broken
lexicographically, so a degenerate polytope needs no special care.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

BUDGET = 1_000_000
"""Tableau entries that one walk may compute. Long integers count for more."""

_BITS_PER_UNIT = 256


class Vertex(NamedTuple):
    """A vertex of the polytope, and the rows that are tight at it."""

    point: tuple[Fraction, ...]
    tight: tuple[bool, ...]
    """For each row of the matrix, whether it holds with equality."""


class _Tableau(NamedTuple):
    """A simplex tableau. Each row has the variables, slacks and right side, times `determinant`."""

    rows: list[list[int]]
    basis: tuple[int, ...]
    determinant: int

    @classmethod
    def at_origin(cls, matrix: Sequence[Sequence[int]]) -> "_Tableau":
        height, width = len(matrix), len(matrix[0])
        rows = [[*row, *(int(k == at) for k in range(height)), 1] for at, row in enumerate(matrix)]
        return cls(rows, tuple(range(width, width + height)), 1)

    @property
    def columns(self) -> range:
        return range(len(self.rows[0]) - 1)

    @property
    def width(self) -> int:
        return len(self.columns) - len(self.rows)

    @property
    def cost(self) -> int:
        units = 1 + self.determinant.bit_length() // _BITS_PER_UNIT
        return len(self.rows) * len(self.columns) * units * units

    def leaving(self, column: int) -> int:
        """The row whose variable first falls to 0 as this column's grows."""
        rows, order = self.rows, (-1, *self.columns[self.width :])
        best, *others = (at for at, row in enumerate(rows) if row[column] > 0)
        for at in others:
            for k in order:
                if lead := rows[at][k] * rows[best][column] - rows[best][k] * rows[at][column]:
                    best = at if lead < 0 else best
                    break
        return best

    def swapped(self, at: int, column: int) -> tuple[int, ...]:
        return (*self.basis[:at], column, *self.basis[at + 1 :])

    def pivoted(self, at: int, column: int) -> "_Tableau":
        lead, divisor = self.rows[at], self.determinant
        pivot = lead[column]
        rows = [
            lead
            if row is lead
            else [(a * pivot - b * row[column]) // divisor for a, b in zip(row, lead, strict=True)]
            for row in self.rows
        ]
        return _Tableau(rows, self.swapped(at, column), pivot)

    def vertex(self) -> Vertex:
        values = [0] * len(self.columns)
        for variable, row in zip(self.basis, self.rows, strict=True):
            values[variable] = row[-1]
        point = tuple(Fraction(value, self.determinant) for value in values[: self.width])
        return Vertex(point, tuple(not slack for slack in values[self.width :]))

    def gains(self) -> list[int]:
        """How fast the sum of the variables grows with each column."""
        width = self.width
        basic = [row for at, row in enumerate(self.rows) if self.basis[at] < width]
        return [self.determinant * (k < width) - sum(row[k] for row in basic) for k in self.columns]


def vertices(matrix: Sequence[Sequence[int]]) -> list[Vertex] | None:
    """Every vertex but the origin, or None if they are too many for the budget."""
    origin = _Tableau.at_origin(matrix)
    seen, waiting, spent = {frozenset(origin.basis)}, [origin], 0
    found: dict[Vertex, None] = {}
    while waiting:
        tableau = waiting.pop()
        found[tableau.vertex()] = None
        for column in (k for k in tableau.columns if k not in tableau.basis):
            at = tableau.leaving(column)
            if (basis := frozenset(tableau.swapped(at, column))) not in seen:
                spent += tableau.cost
                if spent > BUDGET:
                    return None
                seen.add(basis)
                waiting.append(tableau.pivoted(at, column))
    return [vertex for vertex in found if any(vertex.point)]


def largest_sum(matrix: Sequence[Sequence[int]]) -> Fraction | None:
    """The most that a point's coordinates add up to, or None if the budget runs out."""
    tableau, spent = _Tableau.at_origin(matrix), 0
    while max(gains := tableau.gains()) > 0:
        spent += tableau.cost
        if spent > BUDGET:
            return None
        column = gains.index(max(gains))
        tableau = tableau.pivoted(tableau.leaving(column), column)
    return Fraction(sum(tableau.vertex().point))
