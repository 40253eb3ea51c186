"""Assigns participants to the human seats of a plan."""

from collections import Counter
from collections.abc import Iterator
from math import lcm

from arena.core.errors import InputError
from arena.experiments.plans.plan import Plan, Trial

MAX_PARTICIPANTS = 1000
MAX_MATCHES_WITH_PEOPLE = 100_000


class SeatAssignment:
    """Decides which participant takes each human seat.

    Each name that a plan gives to `human` is a group, whose members share its seats evenly. All
    cells of a repeat have the same seed, so a group's seats in one repeat go to different members
    where there are enough. Otherwise a person could play the same values again from the other side.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._seats: Counter[str] = Counter()
        self._numbers: dict[tuple[str, int], int] = {}
        for cell in plan.cells:
            for seat in cell.human_seats:
                self._numbers[cell.id, seat] = self._seats[cell.agents[seat]]
                self._seats[cell.agents[seat]] += 1
        self._sizes = {group: plan.participants or count for group, count in self._seats.items()}

    @property
    def names(self) -> list[str]:
        return [f"{group}-{n + 1}" for group, size in self._sizes.items() for n in range(size)]

    @property
    def warning(self) -> str | None:
        needed = max(self._seats.values(), default=0)
        if all(size >= self._seats[group] for group, size in self._sizes.items()):
            return None
        return (
            f"with fewer than {needed} participants, a person plays one seed more than once, "
            "and may remember its values"
        )

    def check(self) -> None:
        cells = [cell for cell in self._plan.cells if cell.human_seats]
        if self._plan.participants and not cells:
            raise InputError('there are participants, but no agent is "human"')
        if sum(self._sizes.values()) > MAX_PARTICIPANTS:
            raise InputError(f"a plan has at most {MAX_PARTICIPANTS:,} participants")
        if sum(cell.repeats for cell in cells) > MAX_MATCHES_WITH_PEOPLE:
            raise InputError(f"a plan has at most {MAX_MATCHES_WITH_PEOPLE:,} matches with people")
        for cell in cells:
            for group, needed in Counter(cell.agents[seat] for seat in cell.human_seats).items():
                if needed > self._sizes[group]:
                    raise InputError(f"{cell.label} needs {needed} participants in one match")

    def trials(self) -> Iterator[Trial]:
        return self._plan.trials([cell for cell in self._plan.cells if cell.human_seats])

    def at(self, trial: Trial) -> dict[int, str]:
        """The participant in each human seat."""
        people = {}
        for seat in trial.cell.human_seats:
            group = trial.cell.agents[seat]
            seats, size = self._seats[group], self._sizes[group]
            dealt = trial.repeat * seats
            # Shift by one whenever the rotation would repeat, so that people change sides.
            number = dealt + dealt // lcm(seats, size) + self._numbers[trial.cell.id, seat]
            people[seat] = f"{group}-{number % size + 1}"
        return people
