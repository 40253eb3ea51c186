"""The agent contract: one function, sync or async, from a turn to an action."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

from arena.core.draws import Stream
from arena.core.inert import InertError

if TYPE_CHECKING:  # these load pydantic, and an agent's process must start quickly
    from arena.core.data import Json, JsonObject
    from arena.core.personas import Persona


@dataclass(frozen=True)
class SeatContext:
    """What stays the same for one seat through a match. The data is the seat's own copy."""

    match_id: str
    mechanism: str
    family: str
    seat: int
    seats: int
    params: JsonObject
    rules: str
    values: Json = field(repr=False)
    chance_key: bytes = field(repr=False)
    wants_prose: bool = False
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    attached: list[JsonObject] = field(default_factory=list, repr=False)
    """Attachments that the next move will carry."""
    pauses: list[float] = field(default_factory=list, repr=False)
    """Seconds for which the seat's clock has been stopped in this turn."""
    is_local: bool = False
    """Whether the referee is in this program, which can then stop the seat's clock."""


class ActionSpec(Protocol):
    """The forms that an action may take. Most agents never ask, so they are made on request."""

    @property
    def action_schema(self) -> JsonObject: ...

    @property
    def example_action(self) -> JsonObject: ...


class GivenActionSpec(NamedTuple):
    action_schema: JsonObject
    example_action: JsonObject


class Turn(NamedTuple):
    """What an agent is given. Nothing that it does to a turn reaches the match."""

    seating: SeatContext
    turn: int
    view: JsonObject
    forms: ActionSpec
    attempt: int = 0
    refusal: str | None = None
    """Why the agent's last action for this turn was refused, when it is asked again."""
    prose: str | None = None
    """For an extractor: what the seat said, to be turned into its action."""
    signing: JsonObject | None = None
    """For an agent that signs elsewhere: what it needs in order to."""
    persona: Persona | None = None
    """How the operator asks this seat to behave. No other seat sees it."""

    @property
    def mechanism(self) -> str:
        return self.seating.mechanism

    @property
    def family(self) -> str:
        return self.seating.family

    @property
    def seat(self) -> int:
        return self.seating.seat

    @property
    def seats(self) -> int:
        return self.seating.seats

    @property
    def params(self) -> JsonObject:
        return self.seating.params

    @property
    def rules(self) -> str:
        return self.seating.rules

    @property
    def values(self) -> Json:
        """The seat's private values, whether dealt, given or its own."""
        return self.seating.values

    @property
    def memory(self) -> dict[str, Any]:
        """A place for notes that lasts as long as this seat in this match."""
        return self.seating.memory

    @property
    def action_schema(self) -> JsonObject:
        return self.forms.action_schema

    @property
    def example_action(self) -> JsonObject:
        return self.forms.example_action

    def attach(self, kind: str, content: Json) -> None:
        """Keep something beside the transcript, for this seat and for auditors alone."""
        self.seating.attached.append({"turn": self.turn, "kind": kind, "content": content})

    def stop_clock(self, seconds: float) -> None:
        """Do not count a wait, such as for a rate limit. A remote arena's clock runs on."""
        self.seating.pauses.append(seconds)

    def chance(self) -> Stream:
        """The seat's own draws for this turn. They repeat under a seed."""
        return Stream(self.seating.chance_key, f"{self.turn}/{self.attempt}")


Reply = Mapping[str, Any] | str
"""An action, or text that holds one."""

Agent = Callable[[Turn], Reply | Awaitable[Reply]]

Cause = Literal["error", "transport", "provider"]


class NoAnswer(InertError):
    """An agent failed. Its seat gets the default move, and the transcript records the cause."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause: Cause = cause


MAX_ATTEMPTS = 3
"""How often an agent function is asked for a legal action before its seat gets the default."""

JUDGING = "judging"
"""The family of a turn that is put to a judge: `rules` is its rubric, and `view` the record."""

F = TypeVar("F", bound=Callable[..., Any])


def plays(*families: str) -> Callable[[F], F]:
    """Declare which families of mechanism an agent understands, so a mismatch is told at once."""

    def declare(agent: F) -> F:
        agent.__dict__["families"] = frozenset(families)
        return agent

    return declare
