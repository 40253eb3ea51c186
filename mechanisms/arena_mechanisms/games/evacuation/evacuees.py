"""The people of `evacuation`: where they stand, and who has got out."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from itertools import accumulate

from arena import JsonObject
from arena.core.amounts import write_decimal
from arena_mechanisms.games.evacuation.room import EXIT_AT, EXITS, Cell, reachable
from arena_mechanisms.games.evacuation.sight import bit

_CHOICES_REMEMBERED = 50


@dataclass(slots=True)
class Person:
    """One person in the room: where they stand, and where they are heading."""

    position: Cell
    previous: Cell | None = None
    target: Cell | None = None
    feeling: str = ""
    appraisal: str = ""
    choices: deque[str] = field(default_factory=lambda: deque(maxlen=_CHOICES_REMEMBERED))
    out_in: int | None = None
    """The round in which the person reached an exit."""

    @property
    def exit(self) -> str | None:
        return EXIT_AT.get(self.position)


class Crowd:
    """Everyone in the room, and the cells that they take up."""

    def __init__(self, starts: Sequence[Cell], has_obstacles: bool) -> None:
        self.people = [Person(cell) for cell in starts]
        self.inside = list(range(len(starts)))
        self.occupied = sum(map(bit, starts))
        """The cells of `_taken`, as `sight` reads them."""
        self._taken = set(starts)
        self._has_obstacles = has_obstacles

    def moves(self, seat: int) -> dict[str, Cell]:
        """The legal moves, and where each leads."""
        position = self.people[seat].position
        steps = reachable(position, self._has_obstacles)
        return {name: cell for name, cell in steps if cell == position or cell not in self._taken}

    def head_count(self, seat: int) -> int:
        """The people in the seat's 3 by 3 patch, itself included."""
        patch = reachable(self.people[seat].position, self._has_obstacles)
        return sum(cell in self._taken for _, cell in patch)

    def step(self, seat: int, cell: Cell) -> None:
        """Move there, unless it is taken."""
        person = self.people[seat]
        person.previous = person.position
        if cell not in self._taken:
            self._vacate(person.position)
            self._taken.add(cell)
            self.occupied |= bit(cell)
            person.position = cell

    def let_out(self, round_number: int) -> None:
        """Remove those who stand on an exit.

        An exit's cell stays taken until its round ends, so each lets out one a round.
        """
        for seat in self.inside:
            person = self.people[seat]
            if person.exit:
                person.out_in = round_number
                self._vacate(person.position)
        self.inside = [seat for seat in self.inside if self.people[seat].out_in is None]

    def _vacate(self, cell: Cell) -> None:
        self._taken.remove(cell)
        self.occupied ^= bit(cell)

    def measures(self, rounds: int) -> JsonObject:
        """Return how many got out, by exit and by round.

        Each series runs to the last round allowed, so that matches can be averaged.
        """
        leaving = {name: [0] * rounds for name in EXITS}
        for person in self.people:
            if person.exit and person.out_in:
                leaving[person.exit][person.out_in - 1] += 1
        by_exit = {name: list(accumulate(counts)) for name, counts in leaving.items()}
        in_all = [sum(counts) for counts in zip(*by_exit.values(), strict=True)]
        return {
            "escaped": in_all[-1],
            "emptied": not self.inside,
            "rounds_to_empty": None if self.inside else in_all.index(len(self.people)) + 1,
            "balance": balance([counts[-1] for counts in by_exit.values()]),
            **{f"escaped_{name}": counts[-1] for name, counts in by_exit.items()},
            "escaped_by_round": in_all,
            **{f"escaped_{name}_by_round": counts for name, counts in by_exit.items()},
        }


def balance(counts: Sequence[int]) -> str | None:
    """The entropy of the shares, from 0 to 1. Decimal logarithms are the same on every platform."""
    if not any(counts):
        return None
    with localcontext(Context(prec=20)):
        shares = [Decimal(count) / sum(counts) for count in counts if count]
        entropy = -sum(share * share.ln() for share in shares) / Decimal(len(counts)).ln()
    return write_decimal(Fraction(entropy), 4)
