"""Checks stability where only one side sends rankings, and the other has fixed priorities."""

from collections.abc import Callable, Sequence

from arena_mechanisms.matching.ranked import Rankings, preferred


def envy_or_waste(
    values: Rankings,
    allocation: Sequence[int | None],
    capacities: Sequence[int],
    priority: Callable[[int, int], int],
    noun: str,
) -> str | None:
    """Describe the first seat that could fairly claim something better, if there is one.

    `priority(option, seat)` is lowest for the seat that comes first.
    """
    holders: list[list[tuple[int, int]]] = [[] for _ in capacities]
    for seat, held in enumerate(allocation):
        if held is not None:
            if held not in (values[seat] or ()):
                return f"seat {seat} would rather have nothing than {noun} {held}"
            holders[held].append((priority(held, seat), seat))
    weakest = [max(holding, default=None) for holding in holders]
    for seat, held in enumerate(allocation):
        for option in preferred(values[seat], held):
            if len(holders[option]) < capacities[option]:
                return f"seat {seat} would rather have {noun} {option}, which is still available"
            if (rival := weakest[option]) and priority(option, seat) < rival[0]:
                return (
                    f"seat {seat} would rather have {noun} {option}, "
                    f"and has priority there over seat {rival[1]}"
                )
    return None
