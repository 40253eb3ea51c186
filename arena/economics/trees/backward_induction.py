"""A subgame-perfect equilibrium of a game in which every seat sees everything."""

from arena.core.amounts import Amount
from arena.economics.trees.tree import Chance, Decision, InfoSet, Leaf, Node, Tree


def backward_induction(tree: Tree) -> dict[InfoSet, int] | None:
    """Return the index of the action at each information set, or None if a seat lacks information.

    Of equally good actions, a seat takes the one that is best for the others, and then the first.
    """
    order: list[Node] = [deal.root for deal in tree.deals]
    seen: set[InfoSet] = set()
    for node in order:  # it grows as it is read
        if isinstance(node, Decision):
            if node.infoset in seen and len(node.children) > 1:
                return None
            seen.add(node.infoset)
        if not isinstance(node, Leaf):
            order += node.children
    worth: dict[int, tuple[Amount, ...]] = {}
    picks = {}
    for node in reversed(order):
        if isinstance(node, Leaf):
            worth[id(node)] = node.utilities
            continue
        options = [worth[id(child)] for child in node.children]
        if isinstance(node, Chance):
            worth[id(node)] = tuple(
                sum(chance * its for chance, its in zip(node.chances, by_branch, strict=True))
                for by_branch in zip(*options, strict=True)
            )
        else:
            ranks = [(option[node.infoset.seat], sum(option)) for option in options]
            picks[node.infoset] = pick = ranks.index(max(ranks))
            worth[id(node)] = options[pick]
    return picks
