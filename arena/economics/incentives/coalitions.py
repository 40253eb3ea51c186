"""Searches for gains that need two seats: collusion, and one bidder under two names."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product

from arena.core.amounts import Amount, show_amount
from arena.core.data import Json
from arena.core.mechanism import Share
from arena.economics.incentives.chance import Unsearchable
from arena.economics.incentives.counterexample import Counterexample, spelled_move, written
from arena.economics.incentives.deviations import SeatSearch, tries_per_seat
from arena.economics.incentives.grids import Outcomes

Menu = dict[tuple[int, int], int]
"""The pairs of prospects that two seats can bring about, each with a profile that does."""


def _menus(outcomes: Outcomes, pair: tuple[int, int]) -> Iterator[tuple[list[int], Menu]]:
    """For each profile of the other seats: the profiles that extend it, and the pair's menu."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for number, indexes in enumerate(product(*(range(len(axis.moves)) for axis in outcomes.grid))):
        others = tuple(index for seat, index in enumerate(indexes) if seat not in pair)
        groups.setdefault(others, []).append(number)
    numbers = outcomes.prospect_numbers[:, pair].tolist()
    for profiles in groups.values():
        menu: Menu = {}
        for at in profiles:
            menu.setdefault((numbers[at][0], numbers[at][1]), at)
        yield profiles, menu


def _lies(outcomes: Outcomes, pair: tuple[int, int], profile: int) -> tuple[str, list[Json]]:
    lies = [outcomes.profile(profile)[seat] for seat in pair]
    words = " and ".join(spelled_move(outcomes.mechanism, lie) for lie in lies)
    return words, [written(outcomes.mechanism, lie) for lie in lies]


def collusion_flaw(outcomes: Outcomes) -> Counterexample | None:
    """Find two seats that gain by lying together, on average over any draws.

    With money the pair can share its gain. Without money, neither seat may lose.
    """
    can_share = outcomes.has_money and outcomes.is_quasilinear
    for pair in combinations(outcomes.seats_with_types, 2):
        if all(len(outcomes.grid[seat].moves) == 1 for seat in pair):
            continue
        tables = [outcomes.seat_table(seat) for seat in pair]
        scale = tables[0].scale * tables[1].scale
        one, another = ((t.utilities.astype(object) * (scale // t.scale)).tolist() for t in tables)
        reached = [
            outcomes.by_profile(seat, table.reached).tolist()
            for seat, table in zip(pair, tables, strict=True)
        ]
        for profiles, menu in _menus(outcomes, pair):
            options = [(reached[0][at], reached[1][at], at) for at in menu.values()]
            for truth in profiles:
                first, second = (outcomes.move_at(seat, truth) for seat in pair)
                if first >= len(one) or second >= len(another):
                    continue
                honest = one[first][reached[0][truth]], another[second][reached[1][truth]]
                for mine, yours, lying in options:
                    gains = one[first][mine] - honest[0], another[second][yours] - honest[1]
                    if sum(gains) > 0 and (can_share or min(gains) >= 0):
                        return _collusion(
                            outcomes, pair, truth, lying, [Fraction(gain, scale) for gain in gains]
                        )
    return None


def _collusion(
    outcomes: Outcomes, pair: tuple[int, int], truth: int, lying: int, gains: list[Fraction]
) -> Counterexample:
    said, lies = _lies(outcomes, pair, lying)
    mean = " on average over the draws" * outcomes.draws_matter
    words = f"seats {pair[0]} and {pair[1]} gain {show_amount(sum(gains))} together{mean} by {said}"
    if min(gains) < 0:
        words += f", if seat {pair[gains.index(min(gains))]} is paid for its loss,"
    facts = {"seats": pair, "deviations": lies, "gains": gains}
    return Counterexample(words, outcomes.profile(truth), facts)


def false_name_flaw(outcomes: Outcomes) -> Counterexample | None:
    """Find a bidder in the last seat but one who gains by also taking the last seat."""
    if outcomes.draws_matter:
        raise Unsearchable("false names cannot be checked for a rule that uses random draws")
    mechanism = outcomes.mechanism
    pair = owner, alias = mechanism.seats - 2, mechanism.seats - 1
    for profiles, menu in _menus(outcomes, pair):
        rivals = outcomes.profile(profiles[0])[:owner]
        for values in outcomes.grid[owner].moves[: outcomes.grid[owner].types]:
            alone = [*rivals, values, None]
            search = SeatSearch(outcomes.sealed, alone, owner, values)
            honest = search.utility(values)
            by_one_name: Amount = 0
            is_searched = is_exhaustive = False
            for lying in menu.values():
                one, another = outcomes.row_shares(lying)[owner:]
                allocation = mechanism.pooled(one.allocation, another.allocation)
                share = Share(allocation, (one.payment or 0) + (another.payment or 0), one.summary)
                gain = mechanism.utility(owner, values, share) - honest
                # What one name could gain too is not owed to the second name.
                if gain > by_one_name:
                    sent = [None, *outcomes.profile(lying)[owner:]]
                    legal = (r for r in sent if r is None or outcomes.sealed.can_report(owner, r))
                    by_one_name = max(by_one_name, max(map(search.utility, legal)) - honest)
                if gain > by_one_name and not is_searched:
                    best = search.best_report(tries_per_seat(mechanism, alone))
                    by_one_name = max(by_one_name, best.gain)
                    is_searched, is_exhaustive = True, best.is_exhaustive
                if gain > by_one_name:
                    said, lies = _lies(outcomes, pair, lying)
                    words = (
                        f"seat {owner} gains {show_amount(gain)} by also taking seat {alias}, "
                        f"with the two seats {said}"
                    )
                    if not is_exhaustive:
                        words += ", which no single move matched in a partial search,"
                    facts = {"seats": pair, "deviations": lies, "gain": Fraction(gain)}
                    return Counterexample(words, alone, facts)
    return None
