"""What a seat may send: an order in its own turn, or a message in a talk."""

from typing import Literal

from pydantic import Field

from arena import JsonObject, Model


class Action(Model):
    """Any action. On its own it is the order to end the turn."""

    type: str


class Placement(Action):
    """An order that puts new troops on a territory, to reinforce or to support."""

    territory: str
    troops: int


class Attack(Action):
    """An order to roll once against a neighbouring territory."""

    source: str
    target: str
    move_in: int | None = None


class Transport(Action):
    """An order that moves troops between two of the player's territories."""

    source: str
    target: str
    troops: int


class Negotiate(Action):
    """An order that opens a private talk with another player."""

    partner: str


class Item(Model):
    """One promise in a proposal."""

    by: str
    kind: Literal["no_attack", "support", "attack", "share_intel", "other"]
    player: str | None = None
    territories: list[str] | None = None
    troops: int | None = None
    text: str | None = None
    turns: int = 1


class Claim(Model):
    """A statement about the speaker's objective or about a territory. It may be false."""

    objective: str | None = None
    territory: str | None = None
    owner: str | None = None
    troops: int | None = Field(default=None, ge=1)


class Note(Model):
    """A private note on a message, which may say that the speaker is insincere."""

    text: str = ""
    insincere: bool = False


class Message(Action):
    """What a player says in a talk."""

    message: str = ""
    claims: list[Claim] | None = None
    note: Note | None = None


class Proposal(Message):
    """A message that proposes a deal."""

    items: list[Item]


ORDERS: dict[str, type[Action]] = {
    "reinforce": Placement,
    "attack": Attack,
    "support": Placement,
    "negotiate": Negotiate,
    "transport": Transport,
    "end_turn": Action,
}
MESSAGES: dict[str, type[Action]] = {
    "say": Message,
    "propose": Proposal,
    "accept": Message,
    "leave": Message,
}


def given(part: Item | Claim) -> JsonObject:
    """The members that have a value."""
    return {key: value for key, value in vars(part).items() if value is not None}
