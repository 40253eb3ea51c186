"""Proves or refutes a strategy on a game's whole tree.

The tree is built with the strategy as every seat's policy. Each function returns a refutation, or
None once it has shown that there is none.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from arena.core.amounts import Amount
from arena.economics.incentives.chance import Unsearchable
from arena.economics.strategies.plays import Refutation
from arena.economics.strategies.tree_walks import (
    Ending,
    Mix,
    Reply,
    best_reply,
    by_policy,
    endings,
    every_action,
    split,
)
from arena.economics.trees.information import encode
from arena.economics.trees.tree import Deal, Decision, InfoSet, Leaf, Node, Tree

_MOST_EXAMPLES = 200


def _example(deal: Deal, seat: int, others: Mix, reply: Reply) -> tuple[Ending, Ending]:
    """Return the two endings, under the same draws and rivals, where the reply gains most."""
    replying: Mix = lambda infoset: [(reply.picks[infoset], 1)]  # noqa: E731
    pairs = [
        (following, deviating)
        for following in islice(endings(deal, split(seat, by_policy, others)), _MOST_EXAMPLES)
        for deviating in islice(
            endings(deal, split(seat, replying, _as_in(following, others)), None, following.drawn),
            _MOST_EXAMPLES,
        )
    ]
    return max(pairs, key=lambda pair: _gain(pair, seat))


def _gain(pair: tuple[Ending, Ending], seat: int) -> Amount:
    return pair[1].leaf.utilities[seat] - pair[0].leaf.utilities[seat]


def _as_in(ending: Ending, elsewhere: Mix) -> Mix:
    """Return the mix that repeats an ending's moves wherever a seat knows the same."""
    picks = ending.picks()
    return lambda infoset: [(picks[infoset], 1)] if infoset in picks else elsewhere(infoset)


def _better_reply(deals: Sequence[Deal], seat: int, others: Mix, reply: Reply) -> Refutation:
    pairs = (_example(deal, seat, others, reply) for deal in deals)
    following, deviating = max(pairs, key=lambda pair: _gain(pair, seat))
    is_sure = len(deals) == 1 and following.is_sure and deviating.is_sure
    plays = following.play(seat), deviating.play(seat)
    return Refutation(seat, *plays, reply.gain, not is_sure, others is by_policy)


def ex_post_flaw(tree: Tree, seat: int) -> Refutation | None:
    """Find the deal in which the seat gains most by deviating, when the others do not."""
    replies = ((best_reply([(deal.root, 1)], seat, by_policy), deal) for deal in tree.deals)
    reply, deal = max(replies, key=lambda each: each[0].gain)
    return _better_reply([deal], seat, by_policy, reply) if reply.gain else None


def bayesian_flaw(tree: Tree, seat: int) -> Refutation | None:
    """Find values with which the seat gains by deviating, on average over the others' values."""
    alike: defaultdict[bytes, list[Deal]] = defaultdict(list)
    for deal in tree.deals:
        alike[encode(deal.values[seat])].append(deal)
    for deals in alike.values():
        total = sum(deal.chance for deal in deals)
        reply = best_reply([(deal.root, deal.chance / total) for deal in deals], seat, by_policy)
        if reply.gain:
            return _better_reply(deals, seat, by_policy, reply)
    return None


def rationality_flaw(tree: Tree, seat: int) -> Refutation | None:
    """Find an ending in which the seat follows the strategy and falls below its outside option."""
    for deal in tree.deals:
        for ending in endings(deal, split(seat, by_policy, every_action)):
            if (loss := ending.leaf.outside_options[seat] - ending.leaf.utilities[seat]) > 0:
                return Refutation(seat, ending.play(seat), None, loss)
    return None


def deficit_flaw(tree: Tree) -> Refutation | None:
    """Find an ending, after any moves at all, in which more is paid out than is taken in."""
    for deal in tree.deals:
        for ending in endings(deal, every_action):
            if (revenue := ending.leaf.revenue) and revenue < 0:
                return Refutation(0, ending.play(0), None, -revenue)
    return None


class _Bounds:
    """For each node of one deal, the most that a seat can get below it, and the least.

    The least is for a seat that follows its policy. Both allow any draws and any rivals.
    """

    def __init__(self, deal: Deal, seat: int) -> None:
        self.most: dict[int, Amount] = {}
        self.least: dict[int, Amount] = {}
        self.on_policy: list[Decision] = []
        """The seat's decisions to which its policy can lead."""
        nodes = [deal.root]
        for node in nodes:
            if not isinstance(node, Leaf):
                nodes += node.children
        most, least = self.most, self.least
        for node in reversed(nodes):
            if isinstance(node, Leaf):
                most[id(node)] = least[id(node)] = node.utilities[seat]
                continue
            children = node.children
            most[id(node)] = max([most[id(child)] for child in children])
            if isinstance(node, Decision) and node.infoset.seat == seat and node.infoset.chances:
                self.on_policy.append(node)
                children = [children[pick] for pick, _ in by_policy(node.infoset)]
            least[id(node)] = min([least[id(child)] for child in children])


def obvious_flaw(tree: Tree, seat: int) -> Refutation | None:
    """Find a move whose worst case is below the best case of another move there (Li 2017)."""
    worst: dict[tuple[InfoSet, int], tuple[Amount, Deal]] = {}
    best: dict[tuple[InfoSet, int], tuple[Amount, Deal]] = {}
    for deal in tree.deals:
        bounds = _Bounds(deal, seat)
        for infoset, children in bounds.on_policy:
            for pick, child in enumerate(children):
                move, most, least = (infoset, pick), bounds.most[id(child)], bounds.least[id(child)]
                if move not in best or most > best[move][0]:
                    best[move] = most, deal
                if move not in worst or least < worst[move][0]:
                    worst[move] = least, deal

    def ending(move: tuple[InfoSet, int], utility: Amount, deal: Deal, mix: Mix) -> Ending:
        return next(
            each
            for each in endings(deal, mix)
            if each.leaf.utilities[seat] == utility and move in each.picks().items()
        )

    for infoset in tree.infosets[seat]:
        for pick, _ in by_policy(infoset):
            own = infoset, pick
            for other in ((infoset, at) for at in range(len(infoset.actions)) if at != pick):
                if own in worst and (gain := best[other][0] - worst[own][0]) > 0:
                    following = ending(own, *worst[own], split(seat, by_policy, every_action))
                    deviating = ending(other, *best[other], every_action)
                    return Refutation(seat, following.play(seat), deviating.play(seat), gain)
    return None


class DominanceProof:
    """Tests whether the strategy is a seat's best against all strategies of the others.

    Two endings can come from one strategy of the others exactly when each of them acts alike
    wherever it knows the same. If no such pair favours a deviation, the strategy is dominant under
    every draw. A pair that rests on luck settles nothing, so then the others' strategies are tried
    one by one, and the gain is averaged over the draws.
    """

    def __init__(self, tree: Tree, seat: int, budget: int) -> None:
        self._tree, self._seat, self._left = tree, seat, budget

    def flaw(self) -> Refutation | None:
        """Return a refutation or None. Raise Unsearchable if the budget of nodes runs out."""
        seat, suspects = self._seat, []
        for deal in self._tree.deals:
            if pair := next(self._pairs(deal), None):
                following, deviating = pair
                if following.is_sure and deviating.is_sure:
                    plays = following.play(seat), deviating.play(seat)
                    return Refutation(seat, *plays, _gain(pair, seat))
                rivals = _as_in(following, _as_in(deviating, lambda _: [(0, 1)]))
                if found := self._against(deal, rivals):
                    return found
                suspects.append(deal)
        for deal in suspects:
            for rivals in _pure_strategies():
                if found := self._against(deal, rivals):
                    return found
        return None

    def _spend(self, nodes: int) -> None:
        self._left -= nodes
        if self._left < 0:
            raise Unsearchable("the other seats have too many strategies to try them all")

    def _against(self, deal: Deal, rivals: Mix) -> Refutation | None:
        reply = best_reply([(deal.root, 1)], self._seat, rivals)
        self._spend(3 * reply.nodes)  # fractions make these nodes slower than the others
        return _better_reply([deal], self._seat, rivals, reply) if reply.gain else None

    def _pairs(self, deal: Deal) -> Iterator[tuple[Ending, Ending]]:
        seat, most = self._seat, _Bounds(deal, self._seat).most
        for following in endings(deal, split(seat, by_policy, every_action)):
            utility = following.leaf.utilities[seat]

            def may_gain(node: Node, utility: Amount = utility) -> bool:
                self._spend(1)
                return most[id(node)] > utility

            if may_gain(deal.root):
                mix = split(seat, every_action, _as_in(following, every_action))
                for deviating in endings(deal, mix, may_gain, following.drawn):
                    yield following, deviating


def _pure_strategies() -> Iterator[Mix]:
    """Yield every pure strategy of the other seats, as far as one walk of the tree asks about it.

    Each is known only once it has been walked, so walk it before asking for the next.
    """
    script: list[int] = []
    picks: dict[InfoSet, int] = {}

    def mix(infoset: InfoSet) -> list[tuple[int, Amount]]:
        if infoset not in picks:
            picks[infoset] = script[len(picks)] if len(picks) < len(script) else 0
        return [(picks[infoset], 1)]

    while True:
        yield mix
        while picks:
            infoset, pick = picks.popitem()
            if pick + 1 < len(infoset.actions):
                script[:] = [*picks.values(), pick + 1]
                break
        else:
            return
        picks.clear()
