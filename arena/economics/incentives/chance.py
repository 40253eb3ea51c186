"""Runs a rule under every way in which its draws can fall, and gives the chance of each."""

from collections.abc import Callable, Container, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import NamedTuple, NoReturn, TypeVar, cast

from arena.core.draws import Draws, Stream
from arena.core.errors import ArenaError

T = TypeVar("T")

MAX_OUTCOMES = 5040
"""The most ways in which the draws may fall at one profile: the orders of seven seats."""
_MAX_DRAWS = 200
_TIED_TO_VALUES = "the rule uses the same draws that deal the seats' true values"
_TOO_MANY = f"the rule's draws can fall in more than {MAX_OUTCOMES:,} ways, too many to try"


class Unsearchable(ArenaError):
    """Raised when no search could cover what a match does. Its text explains `not_checkable`."""


class Draw(NamedTuple):
    """One random draw, in which a number below `tickets` fell from `low` up to `high`."""

    stream: str
    position: int
    tickets: int
    low: int
    high: int


Path = tuple[Draw, ...]
"""The draws of one run of a rule."""


@lru_cache(maxsize=4 * MAX_OUTCOMES)
def chance_of(path: Path) -> Fraction:
    return Fraction(prod(d.high - d.low for d in path), prod(d.tickets for d in path))


def can_coincide(one: Path, another: Path) -> bool:
    """False if no seed gives both. Once a stream is asked for different ranges, anything may."""
    others = {(draw.stream, draw.position): draw for draw in another}
    diverged = set()
    for draw in one:
        other = others.get((draw.stream, draw.position))
        if other is None or other.tickets != draw.tickets:
            diverged.add(draw.stream)
        elif draw.stream not in diverged and (draw.high <= other.low or other.high <= draw.low):
            return False
    return True


class _ScriptedDraws:
    """Stands in for `Draws`. Each new draw takes the branch that `script` names, or the first."""

    def __init__(self, script: list[int], dealing: Container[str]) -> None:
        self.script, self._dealing = script, dealing
        self.widths: list[int] = []
        self.made: dict[tuple[str, int], Draw] = {}

    def public(self, label: str) -> Stream:
        return self._stream(f"public {label}")

    def private(self, label: str) -> Stream:
        return self._stream(f"private {label}")

    def _stream(self, name: str) -> Stream:
        if name in self._dealing or name.startswith("private values/"):
            raise Unsearchable(_TIED_TO_VALUES)
        return _ScriptedStream(self, name)

    @property
    def public_key(self) -> NoReturn:
        raise Unsearchable("the rule reads the seed directly, so its draws cannot be listed")

    private_key = public_key

    def branch(self, width: int) -> int:
        depth = len(self.widths)
        if width > MAX_OUTCOMES or depth >= _MAX_DRAWS:
            raise Unsearchable(_TOO_MANY)
        self.widths.append(width)
        if depth == len(self.script):
            self.script.append(0)
        return self.script[depth] % width  # a rule that is not repeatable may change the width


class _ScriptedStream(Stream):
    __slots__ = ("_draws", "_name")

    def __init__(self, draws: _ScriptedDraws, name: str) -> None:
        self._draws, self._name, self._counter = draws, name, 0

    def block(self) -> NoReturn:
        raise Unsearchable("the rule draws raw bytes, which can fall in too many ways to try")

    def _draw(self, edges: "range | list[int]") -> Draw:
        """A range between two neighbouring `edges`. A label used twice repeats its draws."""
        place = self._name, self._counter
        self._counter += 1
        draw = self._draws.made.get(place)
        if draw is None:
            at = self._draws.branch(edges.index(edges[-1]))
            draw = self._draws.made[place] = Draw(*place, edges[-1], edges[at], edges[at + 1])
        elif draw.tickets != edges[-1] or any(draw.low < edge < draw.high for edge in edges):
            raise Unsearchable("the rule makes different draws under one label; give each its own")
        return draw

    def integer(self, low: int, high: int) -> int:
        if high < low:
            raise ValueError("the range to draw from is empty")
        if high - low >= MAX_OUTCOMES:
            raise Unsearchable(_TOO_MANY)
        return low + self._draw(range(high - low + 2)).low

    def weighted(self, weights: Iterable[int]) -> int:
        totals = list(accumulate(weights))
        if totals[-1] < 1:
            raise ValueError("the range to draw from is empty")
        if totals != sorted(totals) or totals[0] < 0:
            raise Unsearchable("the rule draws with a negative weight")
        ticket = self._draw(sorted({0, *totals})).low
        return next(index for index, total in enumerate(totals) if total > ticket)


def over_all_draws(run: Callable[[Draws], T], dealing: Container[str]) -> Iterator[tuple[Path, T]]:
    """Each way in which the draws can fall, with what `run` then gives.

    The streams named in `dealing` are not independent of the values, so `run` may not use them.
    """
    script: list[int] = []
    for _ in range(MAX_OUTCOMES):
        draws = _ScriptedDraws(script, dealing)
        result = run(cast(Draws, draws))
        yield tuple(draws.made.values()), result
        del script[len(draws.widths) :]
        while script and script[-1] + 1 >= draws.widths[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1
    raise Unsearchable(_TOO_MANY)
