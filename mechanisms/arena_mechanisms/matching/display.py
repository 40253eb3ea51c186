"""The picture of a matching mechanism."""

from typing import Any

from arena import Json
from arena.core.direct import AnyDirect
from arena.core.direct_display import DirectDisplay
from arena.core.pictures import Label


class RankingsDisplay(DirectDisplay[AnyDirect]):
    """Shows each seat's ranking, and marks what it got."""

    entries_title = "The lists that seats sent"

    def heading(self, position: int) -> str:
        return f"Choice {position + 1}"

    def entries(self, seat: int, report: Any, allocation: Json) -> list[tuple[Label, bool]]:
        held = allocation if isinstance(allocation, list) else [allocation]
        # In a game with sides, the options are other seats, which pages show by name.
        are_seats = self.mechanism.roles() is not None
        return [(option if are_seats else str(option), option in held) for option in report]
