"""Gains that need two seats: a pair that colludes, or one owner under two names."""

from collections.abc import Iterator
from itertools import combinations, product

from arena.core.amounts import show_amount
from arena.core.data import Json
from arena.core.mechanism import Share
from arena.economics.deviations import best_deviation
from arena.economics.flaws import Flaw, spelled
from arena.economics.grids import Outcomes

_LIES_TRIED = 200

Menu = dict[tuple[int, int], int]
"""The pairs of shares that two seats can bring about, each with a profile that does."""


def _menus(outcomes: Outcomes, pair: tuple[int, int]) -> Iterator[tuple[list[int], Menu]]:
    """For each profile of the other seats: the profiles that extend it, and the pair's menu."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for number, indexes in enumerate(product(*(range(len(types)) for types in outcomes.grid))):
        others = tuple(index for seat, index in enumerate(indexes) if seat not in pair)
        groups.setdefault(others, []).append(number)
    numbers = outcomes.numbers[:, pair].tolist()
    for profiles in groups.values():
        yield profiles, {(numbers[at][0], numbers[at][1]): at for at in reversed(profiles)}


def _lies(outcomes: Outcomes, pair: tuple[int, int], profile: int) -> tuple[str, list[Json]]:
    lies = [outcomes.profile(profile)[seat] for seat in pair]
    words = " and ".join(spelled(outcomes.mechanism, lie) for lie in lies)
    return words, [outcomes.mechanism.write_report(lie) for lie in lies]


def collusion_flaw(outcomes: Outcomes) -> Flaw | None:
    """With money the pair can share its gain. Without, neither may lose."""
    utility = outcomes.mechanism.utility
    for pair in combinations(range(len(outcomes.grid)), 2):
        if all(len(outcomes.grid[seat]) == 1 for seat in pair):
            continue
        for profiles, menu in _menus(outcomes, pair):
            for truth in profiles:
                values = outcomes.profile(truth)
                honest = [
                    utility(seat, values[seat], outcomes.shares[outcomes.numbers[truth, seat]])
                    for seat in pair
                ]
                for shares, lying in menu.items():
                    gains = [
                        utility(seat, values[seat], outcomes.shares[share]) - before
                        for seat, share, before in zip(pair, shares, honest, strict=True)
                    ]
                    if sum(gains) > 0 and (outcomes.has_money or min(gains) >= 0):
                        said, lies = _lies(outcomes, pair, lying)
                        words = (
                            f"seats {pair[0]} and {pair[1]} gain {show_amount(sum(gains))} "
                            f"together by reporting {said}"
                        )
                        return Flaw(
                            words, values, {"seats": pair, "deviations": lies, "gains": gains}
                        )
    return None


def false_name_flaw(outcomes: Outcomes) -> Flaw | None:
    """One owner holds the last two seats. Honestly, it would leave the last one out."""
    mechanism = outcomes.mechanism
    pair = owner, alias = mechanism.seats - 2, mechanism.seats - 1
    for profiles, menu in _menus(outcomes, pair):
        rivals = outcomes.profile(profiles[0])[:owner]
        for values in outcomes.grid[owner]:
            alone = [*rivals, values, None]
            honest, best_lie = mechanism.gain(owner, values, alone), None
            for numbers, lying in menu.items():
                one, another = (outcomes.shares[number] for number in numbers)
                allocation = mechanism.pooled(one.allocation, another.allocation)
                share = Share(allocation, (one.payment or 0) + (another.payment or 0), {})
                gain = mechanism.utility(owner, values, share) - honest
                if gain <= 0:
                    continue
                # What a lie under one name would gain too is not owed to the second name.
                best_lie = best_lie or best_deviation(mechanism, alone, owner, values, _LIES_TRIED)
                if gain > best_lie.gain:
                    said, lies = _lies(outcomes, pair, lying)
                    words = (
                        f"seat {owner} gains {show_amount(gain)} by also taking seat {alias} "
                        f"and reporting {said}"
                    )
                    facts = {"seats": pair, "deviations": lies, "gain": gain}
                    return Flaw(words, alone, facts)
    return None
