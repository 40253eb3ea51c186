"""Walks over part of a game tree: the ways that it can end, and a seat's best reply within it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from arena.core.amounts import Amount
from arena.core.data import JsonObject
from arena.economics.incentives.chance import Path, can_coincide
from arena.economics.strategies.plays import Play
from arena.economics.trees.tree import Chance, Deal, InfoSet, Leaf, Node

Mix = Callable[[InfoSet], Iterable[tuple[int, Amount]]]
"""Gives the index of each action that is taken at an information set, with its chance."""

Trail = tuple["Trail", InfoSet, int] | None
"""The moves on the way to a node, last first. Nodes share the part that they have in common."""


def by_policy(infoset: InfoSet) -> list[tuple[int, Amount]]:
    """The mix of a seat that follows its policy."""
    return [(pick, chance) for pick, chance in enumerate(infoset.chances or ()) if chance]


def every_action(infoset: InfoSet) -> list[tuple[int, Amount]]:
    """The mix that tries everything."""
    return [(pick, 1) for pick in range(len(infoset.actions))]


def split(seat: int, own: Mix, others: Mix) -> Mix:
    """Return the mix in which one seat plays by `own`, and the rest by `others`."""
    return lambda infoset: (own if infoset.seat == seat else others)(infoset)


class Ending(NamedTuple):
    """A leaf, with the moves and draws that lead to it."""

    deal: Deal
    leaf: Leaf
    trail: Trail
    drawn: Path
    is_sure: bool
    """Whether no draw and no mixed move lies on the way."""

    def picks(self) -> dict[InfoSet, int]:
        """Return the action taken at each information set on the way, last first."""
        picks, trail = {}, self.trail
        while trail:
            trail, infoset, picks[infoset] = trail
        return picks

    def play(self, seat: int) -> Play:
        """Return it as a play, with this seat's utility."""
        moves: list[list[JsonObject]] = [[] for _ in self.deal.values]
        for infoset, pick in reversed(self.picks().items()):
            moves[infoset.seat].append(infoset.actions[pick])
        return Play(self.deal.values, moves, self.leaf.utilities[seat])


def endings(
    deal: Deal, mix: Mix, wanted: Callable[[Node], bool] | None = None, beside: Path = ()
) -> Iterator[Ending]:
    """Yield each ending that the mix allows.

    Args:
        deal: Where to start.
        mix: The actions to take.
        wanted: If given, only nodes for which it is true are entered.
        beside: The draws of another play. Draws that no seed could give with them are left out.
    """
    pending: list[tuple[Node, Trail, Path, bool]] = [(deal.root, None, (), True)]
    while pending:
        node, trail, drawn, is_sure = pending.pop()
        if wanted and not wanted(node):
            continue
        if isinstance(node, Leaf):
            yield Ending(deal, node, trail, drawn, is_sure)
        elif isinstance(node, Chance):
            for child, path in zip(node.children, node.draws, strict=True):
                if not beside or can_coincide(drawn + path, beside):
                    pending.append((child, trail, drawn + path, False))
        else:
            infoset, children = node
            for pick, chance in mix(infoset):
                moved = trail, infoset, pick
                pending.append((children[pick], moved, drawn, is_sure and chance == 1))


class Reply(NamedTuple):
    """A seat's best reply to the others, and what it gains over the seat's policy."""

    gain: Amount
    picks: dict[InfoSet, int]
    nodes: int
    """How many nodes were visited to find it."""


def best_reply(roots: Sequence[tuple[Node, Amount]], seat: int, others: Mix) -> Reply:
    """Find the best reply of a seat that does not know which of these weighted roots it is in."""
    worth: defaultdict[int, Amount] = defaultdict(int)
    met: set[InfoSet] = set()
    following: Amount = 0
    pending: list[tuple[Node, Amount, Amount, int]] = [(root, w, 1, 0) for root, w in roots]
    nodes = 0
    while pending:
        node, weight, own, sequence = pending.pop()
        nodes += 1
        if isinstance(node, Leaf):
            worth[sequence] += (utility := weight * node.utilities[seat])
            following += own and own * utility
        elif isinstance(node, Chance):
            branches = zip(node.children, node.chances, strict=True)
            pending += [(child, weight * chance, own, sequence) for child, chance in branches]
        elif (infoset := node.infoset).seat == seat:
            met.add(infoset)
            for pick, child in enumerate(node.children):
                kept = own and infoset.chances and own * infoset.chances[pick]
                pending.append((child, weight, kept or 0, infoset.first + pick))
        else:
            for pick, chance in others(infoset):
                reach = weight if chance == 1 else weight * chance
                pending.append((node.children[pick], reach, own, sequence))
    picks = {}
    for infoset in sorted(met, key=lambda each: -each.first):
        # Ties go to the policy, so that the reply leaves it only where that pays.
        usual = infoset.chances or [0] * len(infoset.actions)
        options = [(worth[infoset.first + at], chance, -at) for at, chance in enumerate(usual)]
        best, _, at = max(options)
        picks[infoset] = -at
        worth[infoset.parent] += best
    return Reply(worth[0] - following, picks, nodes)
