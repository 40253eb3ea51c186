"""The pictures of `matrix_game` and `tree_game`."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from arena import Display, Graph, JsonObject, Matrix, Picture, Plot, read_amount, show_amount
from arena.core.display import Actions
from arena.core.pictures import Part
from arena_mechanisms.games.classic.game import ClassicGame
from arena_mechanisms.games.classic.scenario import ROLES
from arena_mechanisms.games.classic.state import ClassicSay, ClassicState

MOST_OUTCOMES = 400

_MATRIX, _TREE, _TOTALS = Matrix("matrix"), Graph("tree"), Plot("totals")

Played = tuple[str, ...]


def _payoffs(outcome: JsonObject) -> str:
    return ", ".join(show_amount(read_amount(payoff)) for payoff in outcome["payoffs"])


def _titled(title: str | None) -> str:
    return f"{title + ': p' if title else 'P'}ayoffs to Alice and to Bob"


class ClassicDisplay(Display[ClassicGame[Any, Any], ClassicState[Any]]):
    """Shows the game, which both seats know, and the actions last played in it."""

    @abstractmethod
    def game(self, title: str | None, outcomes: Sequence[JsonObject]) -> Picture: ...

    @abstractmethod
    def play(self, played: Played) -> Picture:
        """Pick out the actions of the round in progress, or of the one just ended."""

    def round(self, state: ClassicState[Any]) -> int:
        return state.round

    @staticmethod
    def _played(state: ClassicState[Any]) -> Played:
        return tuple(state.scenario.spelled(state.path or state.paths[-1]))

    def public_moves(self, state: ClassicState[Any], actions: Actions) -> Mapping[int, JsonObject]:
        seat, action = next(iter(actions.items()))
        if isinstance(action, ClassicSay):
            return {seat: action.model_dump(exclude={"halt"}, exclude_none=True)}
        names = self._played(state)[-len(actions) :]
        return {seat: {"action": name} for seat, name in zip(actions, names, strict=True)}

    def public_picture(self, state: ClassicState[Any], actions: Actions) -> Picture:
        has_moved = any(isinstance(action, int) for action in actions.values())
        if len(state.outcomes) <= MOST_OUTCOMES and not actions:
            yield from self.game(state.scenario.title, state.outcomes)
        elif len(state.outcomes) <= MOST_OUTCOMES and has_moved:
            yield from self.play(self._played(state))
        if self.mechanism.params.rounds > 1 and not actions:
            yield _TOTALS.frame("Payoffs so far", "Round", "Total")
            yield from (_TOTALS.series(seat, seat, points=[(0, 0)]) for seat in range(len(ROLES)))
        elif self.mechanism.params.rounds > 1 and has_moved and not state.path:
            for seat, total in enumerate(state.totals):
                yield _TOTALS.point(seat, len(state.paths), len(state.paths), total)

    def seat_picture(self, seat: int, view: JsonObject) -> Picture:
        if len(view["outcomes"]) <= MOST_OUTCOMES:
            yield from self.game(view.get("title"), view["outcomes"])
            last = view["history"][-1]["actions"] if view["history"] else None
            if played := view.get("played", last):
                yield from self.play(tuple(played))


class MatrixDisplay(ClassicDisplay):
    """Shows the payoff matrix."""

    def game(self, title: str | None, outcomes: Sequence[JsonObject]) -> Picture:
        self._outcomes = {tuple(outcome["actions"]): outcome for outcome in outcomes}
        self._options = [list(dict.fromkeys(side)) for side in zip(*self._outcomes, strict=True)]
        self._last: Played | None = None
        rows, columns = (
            [f"{role}: {name}" for name in names]
            for role, names in zip(ROLES, self._options, strict=True)
        )
        yield _MATRIX.frame(_titled(title), rows, columns)
        yield from map(self._cell, self._outcomes)

    def _cell(self, played: Played) -> Part:
        row, column = (names.index(name) for names, name in zip(self._options, played, strict=True))
        note, colour = ("last played", "teal") if played == self._last else (None, None)
        return _MATRIX.cell(row, column, _payoffs(self._outcomes[played]), note, colour)

    def play(self, played: Played) -> Picture:
        before, self._last = self._last, played
        return [self._cell(each) for each in (before, played) if each]


class TreeDisplay(ClassicDisplay):
    """Shows the game tree, from left to right. A node's id numbers the branches that lead to it."""

    def game(self, title: str | None, outcomes: Sequence[JsonObject]) -> Picture:
        self._ids: dict[Played, str] = {(): "root"}
        self._movers: dict[Played, int] = {}
        self._last: Played = ()
        branches, below = Counter[Played](), dict[Played, list[int]]()
        for row, outcome in enumerate(outcomes):
            path = tuple(outcome["actions"])
            for depth, mover in enumerate(outcome["movers"]):
                node, child = path[:depth], path[: depth + 1]
                self._movers[node] = mover
                below.setdefault(node, []).append(row)
                if child not in self._ids:
                    self._ids[child] = f"{self._ids[node]}.{branches[node]}"
                    branches[node] += 1
        yield _TREE.frame(_titled(title), (max(map(len, self._ids)) + 1, len(outcomes)))
        yield from (_TREE.key(f"{role} moves", seat) for seat, role in enumerate(ROLES))
        for node, rows in below.items():
            mover, at = self._movers[node], (len(node), (rows[0] + rows[-1]) / 2)
            hint = f"{ROLES[mover]} moves"
            yield _TREE.node(self._ids[node], ROLES[mover][0], at=at, colour=mover, hint=hint)
        for row, outcome in enumerate(outcomes):
            path = tuple(outcome["actions"])
            yield _TREE.node(self._ids[path], _payoffs(outcome), at=(len(path), row))
        yield from (self._branch(node) for node in self._ids if node)

    def _branch(self, node: Played) -> Part:
        colour = self._movers[node[:-1]] if self._last[: len(node)] == node else None
        ends = self._ids[node[:-1]], self._ids[node]
        return _TREE.edge(f"to {ends[1]}", *ends, node[-1], colour)

    def play(self, played: Played) -> Picture:
        before, self._last = self._last, played
        nodes = (path[: end + 1] for path in (before, played) for end in range(len(path)))
        return [self._branch(node) for node in dict.fromkeys(nodes)]
