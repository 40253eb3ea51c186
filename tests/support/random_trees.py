"""Random small games, and a brute force over them that shares no code with the arena."""

import random
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod


def _mixes_by_weight(weights, turn):
    return {
        "action": f"x{turn.chance().weighted(weights[turn.seat, turn.view['information_set']])}"
    }


class RandomGame:
    """A tree in which each move is seen by some seats only, so that recall is perfect.

    A node is ("end", payoffs), ("chance", chances, children) or ("move", infoset, children), and
    an infoset is (seat, number).
    """

    def __init__(self, seed, seats=2, is_zero_sum=False):
        self.random, self.seats, self.is_zero_sum = random.Random(seed), seats, is_zero_sum
        while True:
            self.numbers, self.widths = {}, {}
            self.root = self._node(4, [()] * seats)
            counts = [prod(self._widths_of(seat).values()) for seat in range(seats)]
            if 2 <= min(counts) <= max(counts) <= 64:
                break
        self.weights = {
            infoset: [1, *(self.random.randrange(4) for _ in range(width - 1))]
            for infoset, width in self.widths.items()
        }
        self.agent = partial(_mixes_by_weight, self.weights)

    def _widths_of(self, seat):
        return {infoset: width for infoset, width in self.widths.items() if infoset[0] == seat}

    def _node(self, depth, known):
        draw = self.random
        if not depth or draw.random() < 0.15:
            payoffs = [Fraction(draw.randint(-9, 9), draw.choice([1, 2])) for _ in known]
            return "end", [payoffs[0], -payoffs[0]] if self.is_zero_sum else payoffs
        seat = draw.randrange(-1, self.seats)
        if seat < 0:
            weights = [draw.randrange(3), draw.randint(1, 4)]
            kind, head, width = "chance", [Fraction(each, sum(weights)) for each in weights], 2
        else:
            number = self.numbers.setdefault((seat, known[seat]), len(self.numbers) + 1)
            kind, head = "move", (seat, number)
            width = self.widths.setdefault(head, draw.choice([2, 2, 3]))
        seen = [each == seat or draw.random() < 0.4 for each in range(self.seats)]
        children = []
        for action in range(width):
            event = (head, action) if kind == "move" else action
            told = [(*its, event) if sees else its for its, sees in zip(known, seen, strict=True)]
            children.append(self._node(depth - 1, told))
        return kind, head, children

    def text(self):
        lines, pending = ['EFG 2 R "" {' + ' ""' * self.seats + " }"], [self.root]
        while pending:
            kind, head, *rest = pending.pop()
            if kind == "end":
                lines.append(f't "" {len(lines)} "" {{ {" ".join(map(str, head))} }}')
                continue
            if kind == "chance":
                lines.append(f'c "" {len(lines)} "" {{ "a" {head[0]} "b" {head[1]} }} 0')
            else:
                actions = " ".join(f'"x{action}"' for action in range(self.widths[head]))
                lines.append(f'p "" {head[0] + 1} {head[1]} "" {{ {actions} }} 0')
            pending += reversed(rest[0])
        return "\n".join(lines)

    def agents_mixes(self):
        return {key: [Fraction(w, sum(its)) for w in its] for key, its in self.weights.items()}

    def value(self, seat, mixes, node=None):
        kind, head, *rest = node or self.root
        if kind == "end":
            return head[seat]
        branches = zip(head if kind == "chance" else mixes[head], rest[0], strict=True)
        return sum(chance * self.value(seat, mixes, child) for chance, child in branches if chance)

    def best_value(self, seat, mixes):
        """Try every pure strategy."""
        widths = self._widths_of(seat)
        pure = [[[int(a == b) for b in range(n)] for a in range(n)] for n in widths.values()]
        plans = (dict(zip(widths, picks, strict=True)) for picks in product(*pure))
        return max(self.value(seat, mixes | plan) for plan in plans)

    def mixes_of(self, solution):
        mixes = {}
        for move in solution.moves():
            infoset = move["seat"], move["view"]["information_set"]
            played = {each["action"]["action"]: Fraction(each["chance"]) for each in move["play"]}
            mixes[infoset] = [played.get(f"x{at}", 0) for at in range(self.widths[infoset])]
        return mixes
