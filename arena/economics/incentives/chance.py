"""Runs a rule under every way in which its draws can fall, and gives the chance of each."""

from collections.abc import Callable, Container, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import NamedTuple, NoReturn, Self, TypeVar

from arena.core.draws import Draws, Stream
from arena.core.errors import ArenaError

T = TypeVar("T")

MAX_OUTCOMES = 5040
"""The most ways in which the draws may fall at one profile: the orders of seven seats."""
_MAX_DRAWS = 200
_TIED_TO_VALUES = "the rule uses the same draws that deal the seats' true values"


class Unsearchable(ArenaError):
    """Raised when no search could cover what a match does. Its text explains `not_checkable`."""


class TooManyOutcomes(Unsearchable):
    """The draws can fall in more ways than a search may try."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"the rule's draws can fall in more than {limit:,} ways, too many to try")


class Draw(NamedTuple):
    """One random draw, in which a number below `tickets` fell from `low` up to `high`."""

    stream: str
    position: int
    tickets: int
    low: int
    high: int


_draw_of = lru_cache(maxsize=MAX_OUTCOMES)(Draw)  # looking one up is faster than making it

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


class ScriptedDraws:
    """A stand-in for `Draws` that runs a function once for each way in which its draws can fall.

    One object serves every step of a game, so a state may keep a stream from an earlier step.

    Args:
        dealing: For a one-shot rule, the streams that deal the values. The rule may not use them.
        limit: The most ways in which the draws of one function may fall.
    """

    def __init__(self, dealing: Container[str] | None = None, limit: int = MAX_OUTCOMES) -> None:
        self._dealing, self.limit = dealing, limit
        self._script: list[int] = []
        self._widths: list[int] = []
        self._picker: Stream | None = None
        self._is_running = False
        self._refusal: Unsearchable | None = None
        self.made: dict[tuple[str, int], Draw] = {}
        self.opened: set[str] = set()
        """The name of every stream that has been asked for."""

    def __deepcopy__(self, _: object) -> Self:
        return self

    def outcomes(self, run: Callable[[Draws], T], earlier: Path = ()) -> Iterator[tuple[Path, T]]:
        """Yield each way in which the new draws can fall, with what `run` then returns.

        A draw in `earlier` is repeated if `run` asks for it again, and is not in the paths.
        """
        script: list[int] = []
        for _ in range(self.limit):
            path, result = self._run(run, earlier, script, None)
            widths = self._widths
            yield path, result
            del script[len(widths) :]
            while script and script[-1] + 1 >= widths[len(script) - 1]:
                script.pop()
            if not script:
                return
            script[-1] += 1
        raise TooManyOutcomes(self.limit)

    def sample(self, run: Callable[[Draws], T], earlier: Path, by: Stream) -> tuple[Path, T, int]:
        """Return one of the `outcomes` at random, and an unbiased estimate of their number."""
        path, result = self._run(run, earlier, [], by)
        return path, result, prod(self._widths)

    def _run(
        self, run: Callable[[Draws], T], earlier: Path, script: list[int], picker: Stream | None
    ) -> tuple[Path, T]:
        self._script, self._widths, self._picker, self._refusal = script, [], picker, None
        self.made = {(draw.stream, draw.position): draw for draw in earlier} if earlier else {}
        self._is_running = True
        try:
            result = run(self)  # type: ignore[arg-type]
        finally:
            self._is_running = False
        if self._refusal:  # `run` caught it, so its result is not one that play could give
            raise self._refusal
        return tuple(self.made.values())[len(earlier) :], result

    def refuse(self, refusal: Unsearchable) -> NoReturn:
        """Raise `refusal`, and raise it again after the run in case the running code catches it."""
        self._refusal = refusal
        raise refusal

    def public(self, label: str) -> Stream:
        return self._stream(f"public {label}")

    def private(self, label: str) -> Stream:
        return self._stream(f"private {label}")

    def _stream(self, name: str) -> Stream:
        dealing = self._dealing
        if dealing is not None and (name in dealing or name.startswith("private values/")):
            self.refuse(Unsearchable(_TIED_TO_VALUES))
        self.opened.add(name)
        return _ScriptedStream(self, name)

    @property
    def public_key(self) -> NoReturn:
        self.refuse(Unsearchable("the rule reads the seed itself, so its draws cannot be listed"))

    private_key = public_key

    def branch(self, width: int) -> int:
        """Return which of `width` branches a new draw takes: the scripted one, or the first."""
        if not self._is_running:
            self.refuse(Unsearchable("the rules draw outside `deal`, `start` and `apply`"))
        depth = len(self._widths)
        if width > self.limit or depth >= _MAX_DRAWS:
            self.refuse(TooManyOutcomes(self.limit))
        self._widths.append(width)
        if depth == len(self._script):
            self._script.append(self._picker.integer(0, width - 1) if self._picker else 0)
        return self._script[depth] % width  # a rule that is not repeatable may change the width


class _ScriptedStream(Stream):
    __slots__ = ("_draws", "_name")

    def __init__(self, draws: ScriptedDraws, name: str) -> None:
        self._draws, self._name, self._counter = draws, name, 0

    def block(self) -> NoReturn:
        self._refuse("the rule draws raw bytes, which can fall in too many ways to try")

    def _refuse(self, because: str) -> NoReturn:
        self._draws.refuse(Unsearchable(because))

    def _draw(self, edges: "range | list[int]") -> Draw:
        """A range between two neighbouring `edges`. A label used twice repeats its draws."""
        place = self._name, self._counter
        self._counter += 1
        draw = self._draws.made.get(place)
        if draw is None:
            at = self._draws.branch(edges.index(edges[-1]))
            draw = self._draws.made[place] = _draw_of(*place, edges[-1], edges[at], edges[at + 1])
        elif draw.tickets != edges[-1] or any(draw.low < edge < draw.high for edge in edges):
            self._refuse("the rule makes different draws under one label; give each its own")
        return draw

    def integer(self, low: int, high: int) -> int:
        if high < low:
            raise ValueError("the range to draw from is empty")
        if high - low >= self._draws.limit:
            self._draws.refuse(TooManyOutcomes(self._draws.limit))
        return low + self._draw(range(high - low + 2)).low

    def weighted(self, weights: Iterable[int]) -> int:
        totals = list(accumulate(weights))
        if totals[-1] < 1:
            raise ValueError("the range to draw from is empty")
        if totals != sorted(totals) or totals[0] < 0:
            self._refuse("the rule draws with a negative weight")
        ticket = self._draw(sorted({0, *totals})).low
        return next(index for index, total in enumerate(totals) if total > ticket)


def over_all_draws(run: Callable[[Draws], T], dealing: Container[str]) -> Iterator[tuple[Path, T]]:
    """Each way in which the draws can fall, with what `run` then gives.

    The streams named in `dealing` are not independent of the values, so `run` may not use them.
    """
    return ScriptedDraws(dealing).outcomes(run)
