"""The agent contract: one function, sync or async, from a turn to an action."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from arena.core.data import Json, JsonObject
from arena.core.draws import Stream


@dataclass(frozen=True)
class Seating:
    """What stays the same for one seat through a match. The data is the seat's own copy."""

    mechanism: str
    family: str
    seat: int
    seats: int
    params: JsonObject
    rules: str
    values: Json = field(repr=False)
    chance_key: bytes = field(repr=False)
    memory: dict[str, Any] = field(default_factory=dict, repr=False)


class Forms(Protocol):
    """The forms that an action may take. Most agents never ask, so they are made on request."""

    @property
    def action_schema(self) -> JsonObject: ...

    @property
    def example_action(self) -> JsonObject: ...


class Turn(NamedTuple):
    """What an agent is given. Nothing that it does to a turn reaches the match."""

    seating: Seating
    turn: int
    view: JsonObject
    forms: Forms
    attempt: int = 0
    refusal: str | None = None
    """Why the agent's last action for this turn was refused, when it is asked again."""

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

    def chance(self) -> Stream:
        """The seat's own draws for this turn. They repeat under a seed."""
        return Stream(self.seating.chance_key, f"{self.turn}/{self.attempt}")


Agent = Callable[[Turn], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]

MAX_ATTEMPTS = 3
"""How often an agent function is asked for a legal action before its seat gets the default."""

F = TypeVar("F", bound=Callable[..., Any])


def plays(*families: str) -> Callable[[F], F]:
    """Declare which families of mechanism an agent understands, so a mismatch is told at once."""

    def declare(agent: F) -> F:
        agent.__dict__["families"] = frozenset(families)
        return agent

    return declare
