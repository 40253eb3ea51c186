"""The board of `conquest`: who holds each territory, and who can see it."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from arena_mechanisms.games.conquest.maps import Map


class Holding(TypedDict):
    """A territory's owner, and the troops on it."""

    owner: str
    troops: int


class Board:
    """The owner and troops of every territory."""

    def __init__(self, map: Map, owners: Mapping[str, str], troops: int) -> None:
        self.map = map
        self.cells = {name: Holding(owner=owner, troops=troops) for name, owner in owners.items()}
        """A cell is replaced and never changed, so views may share it."""
        self._sight: dict[str, set[str]] = {}

    def owner(self, territory: str) -> str:
        return self.cells[territory]["owner"]

    def troops(self, territory: str) -> int:
        return self.cells[territory]["troops"]

    def put(self, territory: str, owner: str, troops: int) -> None:
        if owner != self.owner(territory):
            self._sight.clear()
        self.cells[territory] = {"owner": owner, "troops": troops}

    def held_by(self, player: str) -> list[str]:
        return [name for name, cell in self.cells.items() if cell["owner"] == player]

    def holds(self, player: str, territories: Iterable[str]) -> bool:
        return all(self.cells[name]["owner"] == player for name in territories)

    def bonus(self, player: str) -> int:
        return sum(each.bonus for each in self.map.regions if self.holds(player, each.territories))

    def largest_stack(self, player: str) -> str:
        return min(self.held_by(player), key=lambda name: (-self.troops(name), name))

    def can_attack(self, player: str, enemy: str) -> bool:
        return any(
            self.owner(other) == enemy
            for name in self.held_by(player)
            if self.troops(name) > 1
            for other in self.map.neighbours[name]
        )

    def sight(self, player: str) -> set[str]:
        """Return the territories that a player sees: its own, and those next to them."""
        if player not in self._sight:
            held = self.held_by(player)
            self._sight[player] = set(held).union(*(self.map.neighbours[name] for name in held))
        return self._sight[player]

    def seen_by(self, player: str) -> dict[str, Holding | None]:
        sight = self.sight(player)
        return {name: cell if name in sight else None for name, cell in self.cells.items()}
