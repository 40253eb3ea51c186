"""Counts an abandoned match against the agent that caused it, so that stalling never pays."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from arena.ratings.results import Result

_AHEAD = 1e-9


def with_forfeits(results: Sequence[Result]) -> list[Result]:
    """Give each forfeited seat the worst gain that anyone had in that seat, and at most 0.

    A retry does not replace the forfeit, since the agent had already seen that seed's draws.
    In a match that was never finished, the other seats are only known to be ahead.
    """
    worst: dict[Hashable, float] = {}
    for result in results:
        for seat, gained in enumerate(result.gains):
            worst[result.setting, seat] = min(worst.get((result.setting, seat), 0), gained)

    def scored(result: Result) -> Result:
        gains = [
            worst[result.setting, seat]
            if seat in result.forfeited
            else (_AHEAD if seat in result.uncounted else gained)
            for seat, gained in enumerate(result.gains)
        ]
        return result._replace(gains=gains)

    return [scored(result) if result.forfeited else result for result in results]


def count_forfeits(results: Iterable[Result]) -> Counter[str]:
    """The number of matches that each agent forfeited."""
    return Counter(
        agent for each in results for agent in {each.agents[seat] for seat in each.forfeited}
    )
