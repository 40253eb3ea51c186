"""What each player has been told. Nothing is counted or numbered across players."""

from collections.abc import Sequence

from arena import JsonObject


class News:
    """The events and changes that each player's view shows."""

    def __init__(self, players: Sequence[str], window: int) -> None:
        self._window = window
        self._told = dict.fromkeys(players, 0)
        self.events: dict[str, list[JsonObject]] = {player: [] for player in players}
        """What the player took part in."""
        self.changes: dict[str, list[JsonObject]] = {player: [] for player in players}
        """What it only saw happen to a territory, since its last move."""

    def tell(self, player: str, event: JsonObject) -> None:
        self._told[player] += 1
        self.events[player].append({"n": self._told[player], **event})

    def mark_seen(self, player: str, messages: int) -> None:
        """Drop a player's old news, now that it has moved.

        Nothing else drops news, so a player misses none. The `messages` of its talk in progress
        stay.
        """
        events = self.events[player]
        del events[: max(len(events) - max(self._window, messages), 0)]
        self.changes[player].clear()
