"""A game in extensive form: a tree of moves by seats and by chance, with payoffs at its ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from arena.core.amounts import Amount

MAX_PLAYERS = 32


class Choice(NamedTuple):
    """An information set: what a seat is told at the nodes that it cannot tell apart."""

    seat: int
    number: int
    name: str
    actions: tuple[str, ...]


class Lottery(NamedTuple):
    """A move by chance. Each action's chance is in proportion to its weight."""

    actions: tuple[str, ...]
    weights: tuple[int, ...]


class Ending(NamedTuple):
    """An end of the game. The payoffs include any that were earned on the way to it."""

    name: str
    payoffs: tuple[Amount, ...]


@dataclass(frozen=True, eq=False)
class ExtensiveForm:
    """A game tree. Nodes are numbered from the root, 0, and a node comes before its children."""

    title: str
    comment: str
    players: Sequence[str]
    nodes: Sequence[Choice | Lottery | Ending]
    children: Sequence[Sequence[int]]
    is_simultaneous: bool = False
    """Whether every seat moves once, in seat order and unseen, so that all can move at once."""

    @cached_property
    def lowest_payoffs(self) -> list[Amount]:
        """The least that each seat can get."""
        payoffs = (node.payoffs for node in self.nodes if isinstance(node, Ending))
        return [min(of_seat) for of_seat in zip(*payoffs, strict=True)]

    def _choices(self) -> Iterator[tuple[Choice, object, int]]:
        """Yield each seat's node, with the seat's last move and a number for who moved before."""
        orders: dict[tuple[int, int], int] = {}
        pending: list[tuple[int, tuple[object, ...], int]] = [(0, (None,) * len(self.players), 0)]
        while pending:
            index, moves, order = pending.pop()
            node = self.nodes[index]
            if not isinstance(node, Choice):
                pending += [(child, moves, order) for child in self.children[index]]
                continue
            yield node, moves[node.seat], order
            order = orders.setdefault((order, node.seat), len(orders) + 1)
            before, after = moves[: node.seat], moves[node.seat + 1 :]
            for action, child in enumerate(self.children[index]):
                pending.append((child, (*before, (node.number, action), *after), order))

    @cached_property
    def _differences(self) -> tuple[bool, bool]:
        """Whether two nodes of one set differ in the seat's last move, and in who moved before."""
        first: dict[tuple[int, int], tuple[object, int]] = {}
        in_move = in_order = False
        for choice, move, order in self._choices():
            first_move, first_order = first.setdefault((choice.seat, choice.number), (move, order))
            in_move, in_order = in_move or move != first_move, in_order or order != first_order
        return in_move, in_order

    @property
    def has_perfect_recall(self) -> bool:
        """Whether no seat ever forgets what it knew or did."""
        return not self._differences[0]

    @property
    def hides_who_moved(self) -> bool:
        """Whether a seat may be unsure which seats have moved, or how often."""
        return self._differences[1]
