"""Builds a leaderboard: the ratings in order, and a comparison of each pair of agents."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.data import JsonObject
from arena.core.errors import InputError, unknown
from arena.ratings.links import Links
from arena.ratings.resampling import (
    MIN_SEEDS,
    Bounds,
    Estimate,
    Floats,
    as_estimate,
    bounds,
)

Separation = Literal["separated", "too_close", "too_few_seeds", "same_roles", "never_met"]

_MOST_NAMED = 6


class Rating(NamedTuple):
    """One agent's row of a leaderboard."""

    agent: str
    rating: Estimate | None
    """The rating, or None if the agent has nobody to be compared with."""
    ranks: tuple[int, int] | None
    """The best and the worst place in its group that the data leaves open."""
    group: int
    """The agent's group, from 1. Ratings of different groups cannot be compared."""
    matches: int
    seeds: int
    abandoned: int = 0
    """The matches that the agent caused to be abandoned, which count against it."""

    @property
    def place(self) -> str:
        return "-".join(map(str, dict.fromkeys(self.ranks or ())))


class Comparison(NamedTuple):
    """The difference between two agents' ratings, and whether the data separates them."""

    higher: str
    lower: str
    verdict: Separation
    difference: Estimate | None


@dataclass
class Leaderboard:
    """The ratings by one method, best first, with notes on what they cannot show."""

    method: str
    matches: int
    ratings: list[Rating]
    comparisons: list[Comparison]
    role_effect: Estimate | None = None
    """What the first seat is worth, in rating points."""
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, agent: str) -> Rating:
        for rating in self.ratings:
            if rating.agent == agent:
                return rating
        raise InputError(unknown("agent", agent, (each.agent for each in self.ratings)))

    def compare(self, one: str, other: str) -> Comparison:
        """Return the comparison of two agents, or raise InputError if either is unknown."""
        pair = {self[one].agent, self[other].agent}
        for comparison in self.comparisons:
            if pair == {comparison.higher, comparison.lower}:
                return comparison
        raise InputError("a comparison needs two different agents")

    def with_abandoned(self, counts: Mapping[str, int]) -> "Leaderboard":
        """The same board, saying beside each rating how many matches its agent abandoned."""
        ratings = [each._replace(abandoned=counts.get(each.agent, 0)) for each in self.ratings]
        named = [f"{agent} ({count:,})" for agent, count in sorted(counts.items())]
        note = (
            "If an agent was late or unreachable, the match counts as no better than the worst "
            f"result seen in its seat: {listed(named)}."
        )
        return replace(self, ratings=ratings, notes=self.notes + [note] * bool(counts))

    def to_json(self) -> JsonObject:
        return {
            "method": self.method,
            "matches": self.matches,
            "ratings": [_flat(each._asdict(), "rating") for each in self.ratings],
            "comparisons": [_flat(each._asdict(), "difference") for each in self.comparisons],
            "role_effect": self.role_effect and self.role_effect.to_json(),
            "notes": self.notes,
        }


def _flat(fields: JsonObject, name: str) -> JsonObject:
    value, low, high = fields[name] or (None, None, None)
    return {**fields, name: value, "low": low, "high": high}


class Intervals(NamedTuple):
    """Each agent's rating and interval, and the intervals of its leads over the others."""

    values: Floats
    low: Floats
    high: Floats
    leads: Callable[[int], tuple[Floats, Floats]]

    @classmethod
    def of_resamples(cls, values: Floats, links: Links, bounds_of: Bounds = bounds) -> "Intervals":
        def leads(agent: int) -> tuple[Floats, Floats]:
            return bounds_of(values[:, [agent]] - values, links.seeds_between[agent])

        return cls(values[0], *bounds_of(values, links.seeds), leads)

    def without_intervals(self, agents: NDArray[np.bool_]) -> "Intervals":
        return self._replace(low=np.where(agents, np.nan, self.low))


def rank(
    method: str,
    matches: int,
    links: Links,
    intervals: Intervals,
    ranked: Collection[str] | None = None,
) -> Leaderboard:
    """Put the agents in order, or only those in `ranked`, and compare each two."""
    size = len(links.names)
    shown = [agent for agent, name in enumerate(links.names) if ranked is None or name in ranked]
    sizes = np.bincount(links.group[shown], minlength=size)[links.group]
    order = sorted(
        shown,
        key=lambda agent: (-sizes[agent], links.group[agent], -intervals.values[agent].round(6)),
    )
    leads = [intervals.leads(agent) for agent in range(size)]
    compared = {pair: _compare(links, intervals, leads, *pair) for pair in combinations(order, 2)}
    above, below = np.zeros((2, size), dtype=int)
    for (higher, lower), comparison in compared.items():
        below[higher] += comparison.verdict == "separated"
        above[lower] += comparison.verdict == "separated"
    groups = list(dict.fromkeys(links.group[order]))
    ratings = [
        Rating(
            links.names[agent],
            as_estimate(intervals.values[agent], intervals.low[agent], intervals.high[agent])
            if sizes[agent] > 1
            else None,
            (int(above[agent] + 1), int(sizes[agent] - below[agent])) if sizes[agent] > 1 else None,
            groups.index(links.group[agent]) + 1,
            links.matches[agent],
            int(links.seeds[agent]),
        )
        for agent in order
    ]
    neighbours = [compared[pair] for pair in pairwise(order)]
    comparisons = list(compared.values())
    notes = list(_notes(ratings, neighbours, {each.verdict for each in comparisons}))
    return Leaderboard(method, matches, ratings, comparisons, notes=notes)


def _compare(
    links: Links, intervals: Intervals, leads: Sequence[tuple[Floats, Floats]], one: int, other: int
) -> Comparison:
    names = links.names[one], links.names[other]
    if links.component[one] != links.component[other]:
        return Comparison(*names, "never_met", None)
    if links.group[one] != links.group[other]:
        return Comparison(*names, "same_roles", None)
    low, high = leads[one]
    lead = as_estimate(intervals.values[one] - intervals.values[other], low[other], high[other])
    if lead.low is None:
        return Comparison(*names, "too_few_seeds", lead)
    return Comparison(*names, "separated" if lead.low > 1e-6 else "too_close", lead)


def listed(names: Sequence[str], joint: str = ", ") -> str:
    more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return joint.join(names[:_MOST_NAMED]) + more


def _notes(
    ratings: list[Rating], neighbours: list[Comparison], verdicts: set[Separation]
) -> Iterator[str]:
    if close := [each for each in neighbours if each.verdict == "too_close"]:
        pairs = [f"{each.higher} from {each.lower}" for each in close]
        yield f"The data cannot separate {listed(pairs, ', or ')}."
    few = [each.agent for each in ratings if each.rating and each.seeds < MIN_SEEDS]
    if few:
        yield f"No interval for {listed(few)}: that takes at least {MIN_SEEDS} seeds."
    thin = [each for each in neighbours if each.verdict == "too_few_seeds"]
    if pairs := [f"{a} from {b}" for a, b, _, _ in thin if a not in few and b not in few]:
        yield f"There are too few shared seeds to separate {listed(pairs, ', or ')}."
    if len(ratings) == 1:
        yield f"{ratings[0].agent} has nobody to be compared with, so it has no rating."
    causes = {
        "never_met": "never met, directly or through others",
        "same_roles": "never changed roles, so strength cannot be told from role",
    }
    if why := [words for verdict, words in causes.items() if verdict in verdicts]:
        yield f"Agents of different groups cannot be compared: they {', or '.join(why)}."


def one_seat_note(links: Links) -> list[str]:
    """Return a note on the agents that never changed seats, for a rating with no role effect."""
    names = [
        name
        for name, seats, seeds in zip(links.names, links.seats, links.seeds, strict=True)
        if len(seats) == 1 and seeds
    ]
    if not names:
        return []
    return [f"These agents never changed seats, which affects their ratings: {listed(names)}."]


def one_sided_note(links: Links, agents: NDArray[np.bool_]) -> list[str]:
    if not agents.any():
        return []
    names = listed([links.names[agent] for agent in np.flatnonzero(agents)])
    return [
        f"No finite rating fits {names}, because some agents won or lost everything. "
        "The size of such a gap is set by the fit's penalty, so it has no interval."
    ]
