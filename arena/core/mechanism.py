"""The mechanism contract: a pure state machine, with no signature, socket or table in sight."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import Field

from arena.core.amounts import Amount
from arena.core.data import Json, JsonObject, Model
from arena.core.display import AnyDisplay, Display
from arena.core.draws import Draws
from arena.core.errors import ArenaError, InputError
from arena.core.promises import Promise

SECRET = "secret"
"""Marks a parameter, as `Annotated[int, SECRET]`, that is committed to and not published."""


class Params(Model):
    """A mechanism's parameters. Every mechanism takes `values`."""

    values: Annotated[list[Json] | None, SECRET] = Field(
        default=None, description="Each seat's private values, in seat order. Dealt if left out."
    )

    @classmethod
    def secret_names(cls) -> set[str]:
        return {name for name, info in cls.model_fields.items() if SECRET in info.metadata}


class Share(NamedTuple):
    """What one seat comes away with, which is all that it is told in a private match."""

    allocation: Json
    payment: Amount | None
    summary: JsonObject


@dataclass(frozen=True)
class Settlement:
    """How a match ended. A positive payment leaves the seat. Every seat knows `summary`."""

    allocation: Sequence[Json] | None = None
    payments: Sequence[Amount] | None = None
    summary: JsonObject = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Going through a dict by seat would give the seats' numbers as what they get or pay.
        if isinstance(self.allocation, dict) or isinstance(self.payments, dict):
            raise ArenaError("an allocation and payments are lists in seat order, and not dicts")

    def share(self, seat: int) -> Share:
        return Share(
            None if self.allocation is None else self.allocation[seat],
            None if self.payments is None else self.payments[seat],
            self.summary,
        )


class Risk(NamedTuple):
    """A binding move that could leave its seat below its outside option."""

    exposure: Amount
    """The most that the move could lose."""
    words: str
    """What the seat did, to follow its name: "bid 90 on a value of 60"."""


class Judgement(NamedTuple):
    """A check of the game's own, which the verifier reports beside its others."""

    name: str
    holds: bool | None
    """None if it cannot be checked."""
    detail: str
    seat: int | None = None
    witness: JsonObject | None = None


class Analysis(NamedTuple):
    """What a scenario makes possible. It never enters a transcript, so it may hold floats."""

    facts: JsonObject
    """At least `outcomes`, `pareto_size` and `nash_utilities`."""
    frontier: Sequence[Sequence[float]]
    """Each point gives every seat's utility."""
    sample: Sequence[Sequence[float]]
    """Points to plot: all outcomes, or a few thousand of them."""


P = TypeVar("P", bound=Params)
V = TypeVar("V")
S = TypeVar("S")
A = TypeVar("A")


class Mechanism(ABC, Generic[P, V, S, A]):
    """The rules of one game, over its Params, a seat's Values, its State and its Actions.

    The first line of the class's docstring is its summary. Any change to what `deal`, `view`,
    `read`, `apply` or the outcome give needs a new `version`, since replay recomputes them.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    params_type: ClassVar[type[Params]] = Params
    seat_range: ClassVar[tuple[int, int]] = (2, 2)
    default_seats: ClassVar[int] = 2
    family: ClassVar[str] = "other"
    """Mechanisms of one family have views and actions of one form, so agents carry over."""
    baseline: ClassVar[str] = "random"
    """The built-in agent that takes seats left over."""
    claims: ClassVar[frozenset[str]] = frozenset()
    """Properties that it promises, such as "incentive_compatibility". They are tested."""
    silence: ClassVar[str]
    """The default move, in words."""
    moves_are_open: ClassVar[bool] = False
    """Whether every seat has seen every move by the end."""
    allows_own_values: ClassVar[bool] = False
    """Whether the rules run without knowing a seat's values."""
    losses_are_ordinary: ClassVar[bool] = False
    """Whether sound play can end below the outside option, as in an all-pay auction."""

    def __init__(self, params: P, seats: int) -> None:
        """Subclasses raise InputError here for parameters that do not fit together."""
        self.params = params
        self.seats = seats

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or cls.name).strip().splitlines()[0]

    @classmethod
    def seats_for(cls, params: P) -> int | None:
        """The number of seats, where the parameters fix it."""
        return None if params.values is None else len(params.values)

    @abstractmethod
    def rules(self) -> str:
        """The rules as agents read them, made from the public parameters alone."""

    def roles(self) -> Sequence[str] | None:
        """What each seat is called, where seats differ."""
        return None

    def deals_known_values(self) -> bool:
        """Whether `deal` hands out secrets that anyone can look up. Such a match is not rated."""
        return False

    @abstractmethod
    def deal(self, draws: Draws) -> Sequence[Json]:
        """Draw every seat's private values, as JSON."""

    @abstractmethod
    def read_values(self, seat: int, values: Json) -> V:
        """Check a seat's values, or raise InputError."""

    @abstractmethod
    def start(self, values: Sequence[V | None], draws: Draws) -> S:
        """The first state. Values are None only if `allows_own_values`."""

    @abstractmethod
    def actors(self, state: S) -> Sequence[int]:
        """Who acts now. Several seats act at once and unseen; none means that it is over."""

    @abstractmethod
    def view(self, state: S, seat: int) -> JsonObject:
        """What the seat may see. The referee adds the seat's own values as "values"."""

    @abstractmethod
    def action_schema(self, seat: int, view: JsonObject) -> JsonObject:
        """A JSON Schema of the seat's actions. It gets only the view, so it cannot leak."""

    @abstractmethod
    def example_action(self, seat: int, view: JsonObject) -> JsonObject:
        """A legal action that shows the form and is no advice. This view has no values."""

    @abstractmethod
    def default_action(self, state: S, seat: int) -> JsonObject:
        """The legal action that silence stands for."""

    @abstractmethod
    def read(self, state: S, seat: int, action: JsonObject) -> A:
        """Check an action and change nothing. An InputError says what to send instead."""

    @abstractmethod
    def apply(self, state: S, actions: Mapping[int, A], draws: Draws) -> None:
        """Advance `state` by one turn, given every actor's action in the order of `actors`."""

    @abstractmethod
    def settle(self, state: S) -> Settlement:
        """Who gets and pays what, once it is over."""

    @abstractmethod
    def utility(self, seat: int, values: V, share: Share) -> Amount: ...

    def outside_option(self, seat: int, values: V, share: Share) -> Amount:
        """What the seat could have had by staying out or walking away."""
        return 0

    def metrics(self, state: S, values: Sequence[V | None]) -> JsonObject:
        """The game's own measures of the whole match. They may rest on any seat's secrets."""
        return {}

    def risk(self, state: S, seat: int, values: V, action: A) -> Risk | None:
        """The loss that a move about to be applied lays the seat open to, if any."""
        return None

    def check_move(
        self, seat: int, view: JsonObject, values: V | None, action: JsonObject
    ) -> Risk | None:
        """Do what `read` and then `risk` would do, from the seat's view alone.

        A seat's client calls this before it signs, to apply the guard to values that the arena
        never sees and to check a move that it holds back. With no values, only check the action.
        """
        raise NotImplementedError

    def last_move_alternatives(
        self, state: S, seat: int, draws: Draws
    ) -> Iterable[tuple[JsonObject, Share]]:
        """Actions that would also have ended the match in its last turn, and their shares."""
        return ()

    def judge(self, state: S, values: Sequence[V | None]) -> Iterable[Judgement]:
        """Checks of a finished match. One named "regret" replaces the verifier's for its seat."""
        return ()

    def promises(self, state: S) -> Iterable[Promise]:
        """What seats promised, and how each promise came out."""
        return ()

    def analyze(self, values: Sequence[V], draws: Draws) -> Analysis:
        """Describe the scenario before any play. Part of it, such as a pool, may be drawn."""
        raise InputError(f"{self.name} has no scenario to analyze")

    def display(self) -> AnyDisplay:
        """A new follower of one match, for the pages. By default, nothing shows until the end."""
        return Display(self)

    def terms(self, deal: Json) -> Mapping[str, str]:
        """An offer's `deal` in words and units, for a game whose deals become agreements."""
        raise InputError(f"{self.name} makes no agreements")


AnyMechanism = Mechanism[Any, Any, Any, Any]


def configure(
    kind: type[AnyMechanism], params: JsonObject, seats: int | None = None, at_least: int = 0
) -> AnyMechanism:
    """Check parameters, seat count and given values, and make the mechanism.

    Where nothing fixes the number of seats, it is the default or `at_least`, whichever is more.
    """
    checked = kind.params_type.read(params, "parameter")
    fixed = kind.seats_for(checked)
    if seats is None:
        seats = max(kind.default_seats, at_least) if fixed is None else fixed
    fewest, most = kind.seat_range
    if not fewest <= seats <= most:
        allowed = str(most) if fewest == most else f"{fewest} to {most}"
        raise InputError(f"{kind.name} takes {allowed} seats, not {seats}")
    if fixed not in (None, seats):
        raise InputError(f"the parameters are for {fixed} seats, but there are {seats}")
    mechanism = kind(checked, seats)
    for seat, values in enumerate(checked.values or ()):
        try:
            if values is not None:
                mechanism.read_values(seat, values)
        except InputError as error:
            raise InputError(f"the values of seat {seat}: {error}") from None
    return mechanism
