"""Learning where one seat can improve on a base agent, from sampled matches alone.

This is Monte Carlo tree search over the seat's information sets (Silver and Veness 2010). It
needs no model of the other seats, so they may be language models or remote agents.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from math import log, sqrt

from arena.core.actions import SILENCE, EndlessActions
from arena.core.data import JsonObject, exact
from arena.core.game import Game
from arena.economics.trees.information import InformationKey, encode, turn_shown
from arena.economics.trees.saved_policy import saved_move
from arena.economics.trees.turns import Move

_MOST_ACTIONS = 128
"""Where a seat has more actions than this, it keeps to the base agent."""
_FEWEST_TRIES = 2
_STANDARD_ERRORS = 0.5
"""How clearly an action must beat the base agent to be kept. Fresh matches then test the whole."""


@dataclass
class _Node:
    """The results so far at one information set. Option 0 is to do what the base agent does."""

    view: bytes
    actions: list[JsonObject]
    tries: list[int]
    totals: list[float]
    squares: float = 0.0

    def spread(self) -> float:
        count = sum(self.tries)
        return sqrt(max(0.0, self.squares / count - (sum(self.totals) / count) ** 2))

    def option_to_try(self) -> int:
        """Return the option with the highest upper confidence bound (Auer and others 2002)."""
        if min(self.tries) < _FEWEST_TRIES:
            return self.tries.index(min(self.tries))
        scale = (self.spread() or 1) * sqrt(2 * log(sum(self.tries)))
        results = zip(self.totals, self.tries, strict=True)
        bounds = [total / tries + scale / sqrt(tries) for total, tries in results]
        return bounds.index(max(bounds))

    def improvement(self) -> JsonObject | None:
        if min(self.tries) < _FEWEST_TRIES:
            return None
        means = [total / tries for total, tries in zip(self.totals, self.tries, strict=True)]
        best = means.index(max(means))
        error = self.spread() * sqrt(1 / self.tries[best] + 1 / self.tries[0])
        is_clear = means[best] - means[0] > _STANDARD_ERRORS * error
        return self.actions[best - 1] if is_clear else None


@dataclass
class Learner:
    """Plays one seat through many matches, and keeps count of how each action turned out."""

    seat: int
    _met_once: set[InformationKey] = field(default_factory=set)
    _nodes: dict[InformationKey, _Node] = field(default_factory=dict)
    _tried: list[tuple[_Node, int]] = field(default_factory=list)

    def mover(self, game: Game, base: Callable[[int], Move]) -> Callable[[int], Move]:
        """Return what moves for the seat in a new game. Call `learn` once the game is over."""
        key: InformationKey | None = InformationKey()

        def move(own_turns_taken: int) -> Move:
            nonlocal key
            if key is None:
                return base(own_turns_taken)
            view = encode(game.shared_view(self.seat))
            key = key.seeing(view, turn_shown(game, own_turns_taken))
            node = self._node_at(key, view, game)
            if node is None:
                key = None
                return base(own_turns_taken)
            option = node.option_to_try()
            if option and not game.is_legal(self.seat, node.actions[option - 1]):
                made = base(own_turns_taken)  # its rules hide what is legal
            else:
                made = Move(node.actions[option - 1]) if option else base(own_turns_taken)
            self._tried.append((node, option))
            key = key.doing(encode(made.action))
            return made

        return move

    def _node_at(self, key: InformationKey, view: bytes, game: Game) -> _Node | None:
        """In a large game most sets are met only once, so actions are listed the second time."""
        if key not in self._nodes and key in self._met_once:
            actions = self._actions(game)
            options = len(actions) + 1
            self._nodes[key] = _Node(view, actions, [0] * options, [0.0] * options)
        self._met_once.add(key)
        return self._nodes.get(key)

    def _actions(self, game: Game) -> list[JsonObject]:
        try:
            candidates = game.candidate_actions(self.seat, SILENCE)
            listed = exact(list(islice(candidates, _MOST_ACTIONS + 1)))
        except EndlessActions:
            return []
        if len(listed) > _MOST_ACTIONS:
            return []
        return [action for action in listed if game.is_legal(self.seat, action)]

    def learn(self, utility: float) -> None:
        """Credit the seat's result in the last game to each action that it tried there."""
        for node, option in self._tried:
            node.tries[option] += 1
            node.totals[option] += utility
            node.squares += utility**2
        self._tried.clear()

    def improvements(self) -> Iterator[JsonObject]:
        """Yield, as saved moves, the actions that did clearly better than the base agent."""
        for key, node in self._nodes.items():
            if action := node.improvement():
                yield saved_move(self.seat, key, node.view, [(action, 1)])
