"""Tracks the deals of `conquest`, and decides whether each promise in them is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from arena import JsonObject, Promise, Promises
from arena.core.promises import Status
from arena_mechanisms.games.conquest.actions import Item, given
from arena_mechanisms.games.conquest.board import Board
from arena_mechanisms.games.conquest.params import SEAT_OF

_ON_ATTACK: dict[str, Status] = {"no_attack": "broken", "attack": "kept"}


def _troops(count: int | None) -> str:
    return "1 troop" if count == 1 else f"{count} troops"


def in_words(item: Item, to: str, last_round: int | None) -> str:
    """Put a promise into words.

    An item that is only proposed has no last round yet.
    """
    places = ", ".join(item.territories or ())
    until, by = f"until after round {last_round}", f"by round {last_round}"
    if last_round is None:
        turns = "its next turn" if item.turns == 1 else f"its next {item.turns} turns"
        until, by = f"up to the end of {turns}", f"by the end of {turns}"
    match item.kind:
        case "no_attack":
            return f"not to attack {item.player or places} {until}"
        case "support":
            return f"to give {item.player} {_troops(item.troops)} {by}"
        case "attack":
            return f"to attack {item.player} {by}"
        case "share_intel":
            return f"to tell {to} what is on {places} {by}"
    return "something in its own words"


@dataclass(slots=True)
class Obligation:
    """An item of a deal, for as long as its window lasts."""

    item: Item
    to: str
    last_round: int
    promise: Promise
    troops_given: int = 0
    could_attack: bool = False
    told: set[str] = field(default_factory=set)


class Deals:
    """The promises that players have made, and those whose time has not yet run out."""

    def __init__(self) -> None:
        self.promises = Promises()
        self._duties: list[Obligation] = []
        self.betrayers: dict[str, list[str]] = {}
        """By player, those who attacked it against a promise made to it, as it could see."""

    def shown_to(self, player: str) -> list[JsonObject]:
        """List the promises made by or to a player whose time has not run out.

        Whether one was kept is left out, since that could reveal what the fog hides.
        """
        return [duty.promise.terms for duty in self._duties if player in (duty.item.by, duty.to)]

    def promise(self, item: Item, to: str, round: int, last_round: int, made_in: int) -> None:
        terms = {**given(item), "to": to, "round": round, "last_round": last_round}
        del terms["turns"]
        words = in_words(item, to, last_round)
        promise = self.promises.make(SEAT_OF[item.by], terms, words, made_in=made_in)
        self._duties.append(Obligation(item, to, last_round, promise))
        if item.kind == "other":
            self.promises.decide(promise, "void", "free text cannot be checked")

    def _open(self, player: str, kind: str) -> list[Obligation]:
        return [
            duty
            for duty in self._duties
            if duty.item.kind == kind and duty.item.by == player and duty.promise.status == "open"
        ]

    def may_attack(self, player: str, board: Board) -> None:
        """Note which promised attacks the player has the means for, as it is about to move."""
        for duty in self._open(player, "attack"):
            duty.could_attack = duty.could_attack or board.can_attack(player, str(duty.item.player))

    def attacked(self, player: str, defender: str, territory: str, round: int) -> None:
        did = f"attacked {defender} in {territory} in round {round}"
        for duty in self._duties:
            item = duty.item
            if item.by != player or item.kind not in _ON_ATTACK:
                continue
            if item.player == defender or territory in (item.territories or ()):
                if duty.promise.status == "open":
                    self.promises.decide(duty.promise, _ON_ATTACK[item.kind], did)
                if duty.to == defender:
                    self.betrayers[defender] = sorted({*self.betrayers.get(defender, ()), player})

    def supported(self, player: str, recipient: str, troops: int) -> None:
        """Count a gift of troops towards the giver's promises.

        A troop pays only one promise: the one that falls due first, and then the oldest.
        """
        for duty in sorted(self._open(player, "support"), key=lambda duty: duty.last_round):
            if duty.item.player == recipient:
                paid = min(troops, (duty.item.troops or 0) - duty.troops_given)
                duty.troops_given += paid
                troops -= paid
                if duty.troops_given == duty.item.troops:
                    did = f"gave {recipient} {_troops(duty.troops_given)}"
                    self.promises.decide(duty.promise, "kept", did)

    def informed(self, player: str, listener: str, told: Mapping[str, int]) -> None:
        """Count what a player has truly told a listener towards its promises.

        `told` gives each territory described in this talk, and the turn in which it was.
        """
        for duty in self._open(player, "share_intel"):
            owed = duty.item.territories or []
            if duty.to == listener:
                duty.told.update(told)
                if duty.told.issuperset(owed):
                    turn = max(told.get(name, 0) for name in owed)
                    self.promises.decide(duty.promise, "kept", f"told {listener} the truth", turn)

    def turn_ended(self, player: str, round: int) -> None:
        running = []
        for duty in self._duties:
            if duty.item.by != player or duty.last_round > round:
                running.append(duty)
            elif duty.promise.status == "open":
                self.promises.decide(duty.promise, *_at_the_close(duty))
        self._duties = running

    def eliminated(self, player: str) -> None:
        running = []
        for duty in self._duties:
            if player not in (duty.item.by, duty.to, duty.item.player):
                running.append(duty)
            elif duty.promise.status == "open":
                self.promises.decide(duty.promise, "void", f"{player} was knocked out")
        self._duties = running


def _at_the_close(duty: Obligation) -> tuple[Status, str]:
    ended = f"ended its turn of round {duty.last_round}"
    match duty.item.kind:
        case "no_attack":
            return "kept", f"{ended} with no such attack"
        case "attack" if not duty.could_attack:
            return "void", "the attack was never legal"
        case "attack":
            return "broken", f"{ended} with no such attack"
        case "support":
            return "broken", f"{ended} having given {_troops(duty.troops_given)}"
    untold = [name for name in duty.item.territories or () if name not in duty.told]
    return "broken", f"{ended} without telling the truth about {', '.join(untold)}"
