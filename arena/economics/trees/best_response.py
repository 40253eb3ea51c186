"""A seat's exact best response to the other seats' policies, in fractions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.economics.trees.tree import InfoSet, Tree

Profile = Callable[[InfoSet], Sequence[Amount] | None]
"""Gives the chance of each action at an information set, or None where the seat never gets."""


def given_policies(infoset: InfoSet) -> Sequence[Amount] | None:
    """The profile of the policies with which the tree was built."""
    return infoset.chances


class Loss(NamedTuple):
    """What a seat gives up at one information set. A seat's losses add up to its whole gain."""

    infoset: InfoSet
    reach: Amount
    """The chance that play gets here."""
    amount: Amount
    """The expected loss per match, from not taking the best action here and playing best after."""


@dataclass(frozen=True)
class BestResponse:
    """The most that one seat can expect while the others keep to their policies."""

    value: Amount
    """What the seat expects from its own policy."""
    best_value: Amount
    picks: dict[InfoSet, int]
    """The index of a best action at each information set. Ties go to the seat's own policy."""
    losses: list[Loss]
    """The places where its own policy loses, largest loss first."""

    def reachable_picks(self) -> Iterator[tuple[InfoSet, int]]:
        """Yield the picks at the information sets to which earlier picks can lead."""
        played = {0}
        for infoset, pick in self.picks.items():
            if infoset.parent in played:
                played.add(infoset.first + pick)
                yield infoset, pick


def _plan(tree: Tree, seat: int, profile: Profile) -> list[Amount]:
    """Return the chance that the seat's own actions allow each of its sequences."""
    plan: list[Amount] = [1]
    for infoset in tree.infosets[seat]:
        above, chances = plan[infoset.parent], profile(infoset)
        if above and chances is None:
            raise ValueError(f"seat {seat} has no policy")
        plan += [above * chance for chance in chances or [0] * len(infoset.actions)]
    return plan


def best_response(tree: Tree, seat: int, profile: Profile = given_policies) -> BestResponse:
    """Compute a seat's best response on a tree in which that seat is free."""
    plans = [_plan(tree, each, profile) for each in range(tree.mechanism.seats)]
    others = [(other, plan) for other, plan in enumerate(plans) if other != seat]
    # Both are weighted by the chance that the draws and the other seats allow a sequence.
    worth: list[Amount] = [0] * tree.sequences(seat)
    weight: list[Amount] = [0] * tree.sequences(seat)
    for leaf, chance, played in tree.leaves():
        for other, plan in others:
            if (allowed := plan[played[other]]) != 1:
                chance *= allowed
        if chance:
            worth[played[seat]] += chance * leaf.utilities[seat]
            weight[played[seat]] += chance
    value = sum(own * its for own, its in zip(plans[seat], worth, strict=True) if own)

    picks, losses = {}, []
    for infoset in reversed(tree.infosets[seat]):
        options = worth[infoset.first : infoset.first + len(infoset.actions)]
        chances = profile(infoset) or [0] * len(options)
        picks[infoset] = pick = max(range(len(options)), key=lambda at: (options[at], chances[at]))
        worth[infoset.parent] += options[pick]
        weight[infoset.parent] += weight[infoset.first]
        if own := plans[seat][infoset.parent]:
            taken = sum(
                chance * its for chance, its in zip(chances, options, strict=True) if chance
            )
            if options[pick] > taken:
                reach = own * weight[infoset.first]
                losses.append(Loss(infoset, reach, own * (options[pick] - taken)))
    losses.reverse()
    losses.sort(key=lambda loss: -loss.amount)
    return BestResponse(Fraction(value), Fraction(worth[0]), dict(reversed(picks.items())), losses)
