"""Everything that a match remembers, and the part of it that one player may see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from arena import Draws, JsonObject
from arena_mechanisms.games.conquest.actions import Item
from arena_mechanisms.games.conquest.board import Board
from arena_mechanisms.games.conquest.deals import Deals
from arena_mechanisms.games.conquest.interventions import Condition
from arena_mechanisms.games.conquest.measures import SeatTotals
from arena_mechanisms.games.conquest.news import News
from arena_mechanisms.games.conquest.params import ConquestParams


class Offer(NamedTuple):
    """A proposal that stands in a talk."""

    by: str
    items: list[Item]
    made_in: int
    shown: JsonObject


@dataclass(slots=True)
class PrivateTalk:
    """A private talk in progress between two players."""

    speaker: str
    listener: str
    messages_left: int
    standing: Offer | None = None
    proposals: int = 0
    deceivers: set[str] = field(default_factory=set)
    reports: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    """By player and territory, the turn in which it truly gave the "owner", and the "troops"."""

    def told_by(self, player: str) -> dict[str, int]:
        """The territories that it has reported in full, and the turn that completed each."""
        reports = self.reports.get(player, {})
        return {name: max(turns.values()) for name, turns in reports.items() if len(turns) == 2}

    def offer_to(self, player: str) -> Offer | None:
        return self.standing if self.standing and self.standing.by != player else None


@dataclass(slots=True)
class Allowance:
    """What is left of the turn in progress."""

    reinforcements: int
    talk_tokens: int
    support_tokens: int
    actions_left: int
    attacks_made: int = 0
    unavailable: set[str] = field(default_factory=set)


class Ending(NamedTuple):
    """How a match ended, who won, and in which round."""

    how: Literal["objective", "last_standing", "draw"]
    winner: str | None
    round: int


class ConquestState:
    """A match of `conquest` in progress."""

    def __init__(
        self,
        params: ConquestParams,
        objectives: Mapping[str, str],
        order: list[str],
        owners: Mapping[str, str],
        draws: Draws,
    ) -> None:
        self.params = params
        self.draws = draws
        self.objectives = objectives
        self.order = order
        self.alive = list(order)
        self.first_owners = owners
        self.board = Board(params.map, owners, params.starting_troops)
        self.news = News(order, params.history)
        self.deals = Deals()
        self.condition = Condition(params)
        self.tallies = {player: SeatTotals() for player in objectives}
        self.rolls: list[JsonObject] = []
        self.troops_raised = len(owners) * params.starting_troops
        self.talk: PrivateTalk | None = None
        self.ending: Ending | None = None
        self.round = 1
        self.begin_turn(order[0])

    def begin_turn(self, player: str) -> None:
        params = self.params
        self.mover = player
        self.allowance = Allowance(
            params.reinforcements + self.board.bonus(player),
            params.talk_tokens,
            params.support_tokens,
            params.max_actions,
        )

    @property
    def turn(self) -> int:
        """The transcript's number for the move being made. No view holds it."""
        return self.deals.promises.turn

    @property
    def is_peace(self) -> bool:
        return self.round <= self.params.peace_rounds

    def tell(self, event: JsonObject, *players: str) -> None:
        dated = {"round": self.round, **event}
        for player in players:
            self.news.tell(player, dated)

    def may_talk_to(self) -> list[str]:
        """Whom the mover may try. It learns of another seat's condition only by trying.

        A talk is never a turn's last action, so a turn always ends on the mover's own order.
        """
        mover, left = self.mover, self.allowance
        if not left.talk_tokens or left.actions_left < 2:
            return []
        return [
            other
            for other in self.alive
            if other != mover
            and other not in left.unavailable
            and not self.condition.bars(mover, other)
        ]

    def view(self, player: str) -> JsonObject:
        view: JsonObject = {
            "you": player,
            "round": self.round,
            "alive": self.alive,
            "phase": "wait",
            "board": self.board.seen_by(player),
            "changes": list(self.news.changes[player]),
            "events": list(self.news.events[player]),
            "promises": self.deals.shown_to(player),
            "betrayed_by": self.deals.betrayers.get(player, []),
        }
        if briefing := self.condition.briefing(player):
            view["briefing"] = briefing
        if player == self.mover:
            left = self.allowance
            view["phase"] = "reinforce" if left.reinforcements else "act"
            view["reinforcements"] = left.reinforcements
            view["talk_tokens"] = left.talk_tokens
            view["support_tokens"] = left.support_tokens
            view["actions_left"] = left.actions_left
            view["may_talk_to"] = self.may_talk_to()
        if (talk := self.talk) and player in (talk.speaker, talk.listener):
            offer = talk.offer_to(player)
            view["phase"] = "talk"
            view["partner"] = talk.listener if player == talk.speaker else talk.speaker
            view["messages_left"] = talk.messages_left
            view["standing_offer"] = offer and offer.shown
        return view
