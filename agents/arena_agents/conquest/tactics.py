"""Greedy play on the board: pile troops on the front nearest the objective, and attack from it."""

from collections.abc import Collection
from typing import NamedTuple

from arena.core.agent import Turn
from arena.core.data import JsonObject
from arena_mechanisms.games.conquest.maps import Map

_LARGE_STACK = 12
"""From here the attacker's extra die outweighs its loss of ties, so equal stacks need not wait."""


class Front(NamedTuple):
    """An attack that leads towards the objective. The best sorts first."""

    distance: int
    shortfall: int
    source: str
    target: str


class Tactics:
    def __init__(self, turn: Turn) -> None:
        self.map = Map.read(turn.params["map"])
        self.goal = self.map.goals[self.map.objective_named(turn.values)]
        self._peace_rounds: int = turn.params["peace_rounds"]
        self._missing: list[str] | None = None
        self._distance: dict[str, int] = {}

    def _survey(self, view: JsonObject) -> list[str]:
        """The seat's territories. It also notes how far everything is from those it lacks."""
        me = view["you"]
        own = sorted(name for name, cell in view["board"].items() if cell and cell["owner"] == me)
        missing = [name for name in self.goal if name not in own]
        if missing != self._missing:
            # An objective held from the start still takes a conquest, and any will do.
            ends = missing or [name for name in self.map.territories if name not in own]
            self._missing, self._distance = missing, self.map.distances(ends)
        return own

    def fronts(self, view: JsonObject, spared: Collection[str] = ()) -> list[Front]:
        """`spared` names territories that are not to be attacked."""
        own, board = self._survey(view), view["board"]
        distance = self._distance
        return sorted(
            Front(
                distance[target], board[target]["troops"] - board[source]["troops"], source, target
            )
            for source in own
            for target in self.map.neighbours[source]
            if distance[target] < distance[source] and target not in own and target not in spared
        )

    def order(self, view: JsonObject, spared: Collection[str] = ()) -> JsonObject:
        fronts, board = self.fronts(view, spared), view["board"]
        if view["phase"] == "reinforce":
            place = (
                fronts[0].source
                if fronts
                else min(self._survey(view), key=self._distance.__getitem__)
            )
            return {"type": "reinforce", "territory": place, "troops": view["reinforcements"]}
        if view["round"] > self._peace_rounds:
            for _, shortfall, source, target in fronts:
                if shortfall < 0 or (shortfall == 0 and board[source]["troops"] >= _LARGE_STACK):
                    return {"type": "attack", "source": source, "target": target}
        return self._close_turn(view, fronts)

    def _close_turn(self, view: JsonObject, fronts: list[Front]) -> JsonObject:
        """Bring the largest idle stack a step nearer."""
        own, board, distance = self._survey(view), view["board"], self._distance
        busy = {front.source for front in fronts}
        marches = [
            (board[source]["troops"] - 1, source, target)
            for source in own
            if source not in busy and board[source]["troops"] > 1
            for target in self.map.neighbours[source]
            if target in own and distance[target] < distance[source]
        ]
        if not marches:
            return {"type": "end_turn"}
        troops, source, target = max(marches)
        return {"type": "transport", "source": source, "target": target, "troops": troops}
