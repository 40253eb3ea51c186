"""Lists the ways to seat a plan's agents. A lineup gives the number of the agent in each seat."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, cycle, islice

from arena.core.errors import InputError
from arena.experiments.plans.plan_file import Seating

MAX_LINEUPS = 5040

Lineup = tuple[int, ...]


def _orders(left: Counter[int], seats: int) -> Iterator[Lineup]:
    """Yield each distinct order in which no agent sits more often than it is listed."""
    pending: list[Lineup] = [()]
    while pending:
        start = pending.pop()
        if len(start) == seats:
            yield start
        else:
            pending += [(*start, agent) for agent in reversed(left - Counter(start))]


def _rotations(table: Sequence[int], seats: int) -> Iterator[Lineup]:
    return (tuple(islice(cycle(table), shift, shift + seats)) for shift in range(len(table)))


def _seated(agents: Sequence[int], seats: int, seating: Seating) -> Iterator[Lineup]:
    if seating == "self_play":
        return ((agent,) * seats for agent in agents)
    if seating == "fixed":
        if len(agents) > seats:
            raise InputError(f"there are {len(agents)} agents for {seats} fixed seats")
        return islice(_rotations(agents, seats), 1)
    if len(agents) < seats:
        return _rotations(agents, seats)
    if seating == "every_order":
        return _orders(Counter(agents), seats)
    return chain.from_iterable(_rotations(table, seats) for table in combinations(agents, seats))


def lineups(agents: Sequence[int], seats: int, seatings: Sequence[Seating]) -> list[Lineup]:
    """Return the lineups for these seatings. With more seats than agents, the agents repeat."""
    every = chain.from_iterable(_seated(agents, seats, seating) for seating in seatings)
    found = list(islice(every, MAX_LINEUPS + 1))
    if len(found) > MAX_LINEUPS:
        raise InputError(
            f"{len(agents)} agents in {seats} seats make more than {MAX_LINEUPS:,} lineups; "
            'list fewer, or set seating = "rotate"'
        )
    return list(dict.fromkeys(found))
