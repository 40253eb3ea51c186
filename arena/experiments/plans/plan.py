"""A plan as an experiment folder keeps it: every cell spelled out, and no secret or address."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import Field

from arena.core.amounts import Number
from arena.core.data import JsonObject, Model
from arena.core.draws import Stream
from arena.core.errors import InputError
from arena.experiments.plans.versions import AgentVersion
from arena.ledger.canonical import canonical, digest

FOLDER_FORMAT = 2

AgentKind = Literal["builtin", "own", "model", "remote", "human"]

_LABELS = {"variant", "repeats"}


class Entrant(Model):
    name: str
    kind: AgentKind
    identity: str
    """What must stay the same for two runs' matches to be pooled."""

    def key(self, mechanism: str) -> str:
        """Tells it from every other agent of its plan."""
        return f"{mechanism}: {self.name}: {self.identity}"


class Cell(Model):
    """One table: a mechanism, its settings and who sits where. It is played `repeats` times."""

    rules: JsonObject
    """The mechanism's identity, as transcripts name it."""
    params: JsonObject
    settings: JsonObject
    entrants: list[Entrant]
    worn: list[JsonObject | None]
    """Each seat's persona."""
    extractor: Entrant | None = None
    condition: str | None = None
    variant: JsonObject
    """The parameters and scenario that the plan varies."""
    repeats: int = Field(ge=1)

    @cached_property
    def id(self) -> str:
        return digest(canonical(self.model_dump(exclude=_LABELS)))[:32]

    @property
    def mechanism(self) -> str:
        return str(self.rules["name"])

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(entrant.name for entrant in self.entrants)

    @property
    def personas(self) -> tuple[str | None, ...]:
        return tuple(persona and persona["name"] for persona in self.worn)  # type: ignore[misc]

    def waits_on(self, seat: int) -> bool:
        """Whether the seat's moves need a model or a remote agent."""
        kinds = {self.entrants[seat].kind}
        if self.extractor and "builtin" not in kinds:
            kinds.add(self.extractor.kind)
        return bool(kinds & {"model", "remote"})

    @cached_property
    def is_attended(self) -> bool:
        return any(map(self.waits_on, range(len(self.entrants))))

    @property
    def agent_keys(self) -> list[str]:
        everyone = [*self.entrants, *filter(None, [self.extractor])]
        return [entrant.key(self.mechanism) for entrant in everyone]

    @cached_property
    def has_remote_seat(self) -> bool:
        return any(entrant.kind == "remote" for entrant in self.entrants)

    @cached_property
    def human_seats(self) -> list[int]:
        return [seat for seat, entrant in enumerate(self.entrants) if entrant.kind == "human"]

    @cached_property
    def lane(self) -> Literal["people", "attended", "scripted"]:
        return "people" if self.human_seats else "attended" if self.is_attended else "scripted"

    @property
    def label(self) -> str:
        seats = [
            f"{agent} as {persona}" if persona else agent
            for agent, persona in zip(self.agents, self.personas, strict=True)
        ]
        table = f"{len(seats)} x {seats[0]}" if len(seats) > 2 > len(set(seats)) else None
        varied = [f"{name}={value}" for name, value in self.variant.items()]
        parts = [self.mechanism, self.condition, *varied, table or " v ".join(seats)]
        return ", ".join(filter(None, parts))


class Expectation(Model):
    """Limits on one agent, for a gate."""

    agent: str
    max_rationality_breaches: int | None = Field(default=None, ge=0)
    max_default_moves: int | None = Field(default=None, ge=0)
    min_deal_rate: Number | None = None
    min_mean_share: Number | None = None
    min_worst_share: Number | None = None


class Trial(NamedTuple):
    """One match of a plan."""

    cell: Cell
    repeat: int
    seed: int

    @property
    def tag(self) -> str:
        """How its transcript names it."""
        return f"{self.cell.id}/{self.repeat}"

    @property
    def label(self) -> str:
        return f"{self.cell.label}, repeat {self.repeat + 1}"


class Plan(Model):
    title: str
    seed: int | str
    """Text, if it was drawn."""
    cells: list[Cell]
    expect: Expectation | None = None
    participants: int | None = None
    versions: dict[str, AgentVersion] = Field(default_factory=dict)
    """By each entrant's key."""

    @cached_property
    def _cells_by_id(self) -> dict[str, Cell]:
        return {cell.id: cell for cell in self.cells}

    @property
    def matches(self) -> int:
        return sum(cell.repeats for cell in self.cells)

    def seed_of(self, repeat: int) -> int:
        """Cells share it, so that differences between them can be paired."""
        return self._draw(f"repeat/{repeat}")

    def _draw(self, label: str) -> int:
        """A seat could search 53 bits for the seed behind its own values, but not 128."""
        bits = 128 if isinstance(self.seed, str) else 53
        return Stream(str(self.seed).encode(), label).integer(0, 2**bits - 1)

    def _trial(self, cell: Cell, repeat: int, shared_seed: int) -> Trial:
        """A remote agent that met one deal in two cells would know its opponent's values."""
        if cell.has_remote_seat and isinstance(self.seed, str):
            return Trial(cell, repeat, self._draw(f"{cell.id}/{repeat}"))
        return Trial(cell, repeat, shared_seed)

    def trials(self, cells: Sequence[Cell] | None = None) -> Iterator[Trial]:
        """Every cell once, and then every cell again, so that a run cut short is balanced."""
        cells = self.cells if cells is None else cells
        for repeat in range(max((cell.repeats for cell in cells), default=0)):
            seed = self.seed_of(repeat)
            yield from (self._trial(c, repeat, seed) for c in cells if repeat < c.repeats)

    def trial(self, tag: object) -> Trial:
        cell_id, _, repeat = str(tag).partition("/")
        cell = self._cells_by_id.get(cell_id)
        if cell and repeat.isascii() and repeat.isdigit() and int(repeat[:12]) < cell.repeats:
            return self._trial(cell, int(repeat), self.seed_of(int(repeat)))
        raise InputError("it is no match of this plan")

    def check_extends(self, earlier: "Plan") -> None:
        """Raise InputError unless everything that `earlier` asks for is still asked for."""
        if self.seed != earlier.seed:
            was = "another" if isinstance(earlier.seed, str) else earlier.seed
            raise InputError(f"its seed was {was}, and is now {self.seed}")
        for old in earlier.cells:
            new = self._cells_by_id.get(old.id)
            if new is None:
                raise InputError(f"it had {old.label}, {self._what_became_of(old)}")
            if new.repeats < old.repeats:
                raise InputError(f"it had {old.repeats} repeats, and now has {new.repeats}")
        before, now = ([c.id for c in plan.cells if c.human_seats] for plan in (earlier, self))
        if before and (before, earlier.participants) != (now, self.participants):
            raise InputError("its participants or their cells have changed, and so who plays what")

    def versions_after(self, earlier: "Plan") -> dict[str, AgentVersion]:
        """Raise InputError if an agent may not be the one that played under its name before."""
        versions = dict(self.versions)
        for key in dict.fromkeys(key for cell in earlier.cells for key in cell.agent_keys):
            before = earlier.versions.get(key)
            if key in versions:
                versions[key] = versions[key].continuing(before)
            elif before:
                raise InputError(f"{before.name} had a version, and now has none. Put it back")
        return versions

    def _what_became_of(self, old: Cell) -> str:
        for new in self.cells:
            if new.label == old.label:
                before, after = old.model_dump(), new.model_dump()
                changed = [_CHANGES[key] for key in _CHANGES if before[key] != after[key]]
                return f"and there is now a change in {' and '.join(changed)}"
        return "which is now gone"


_CHANGES = {
    "rules": "the mechanism's version or source",
    "params": "the parameters or scenario",
    "settings": "the settings",
    "entrants": "an agent's options or source",
    "worn": "a persona",
    "extractor": "the extractor",
}
