"""Maps as data: territories, the borders between them, regions and objectives."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from arena import InputError, JsonObject, Model
from arena.core.errors import quoted, unknown

MAX_TERRITORIES = 500
MAX_BORDERS = 5000

_JOINERS = dict.fromkeys((0x200C, 0x200D))
"""Invisible, but part of ordinary spelling in some scripts."""

STANDARD: JsonObject = {
    "territories": ["NW1", "NW2", "NW3", "SW1", "SW2", "SW3", "NE1", "NE2", "SE1", "SE2", "X", "Y"],
    "borders": [
        *(["NW1", "NW2"], ["NW1", "NW3"], ["NW2", "NW3"], ["NE1", "NE2"]),
        *(["SW1", "SW2"], ["SW1", "SW3"], ["SW2", "SW3"], ["SE1", "SE2"]),
        *(["NW1", "SW1"], ["NE2", "SE2"], ["NW2", "NE1"], ["SW2", "SE1"]),
        *(["X", "NW3"], ["X", "SE1"], ["Y", "SW3"], ["Y", "NE1"], ["X", "Y"]),
    ],
    "regions": [
        {"name": "NW", "territories": ["NW1", "NW2", "NW3"], "bonus": 2},
        {"name": "SW", "territories": ["SW1", "SW2", "SW3"], "bonus": 2},
        {"name": "NE", "territories": ["NE1", "NE2"], "bonus": 1},
        {"name": "SE", "territories": ["SE1", "SE2"], "bonus": 1},
    ],
    "objectives": [["NW", "SE"], ["SW", "NE"]],
}


def _plain(name: str) -> str:
    if "+" in name:
        raise InputError(f"the name {quoted(name)} has a +, which joins an objective's regions")
    if not name.translate(_JOINERS).isprintable():
        raise InputError(f"the name {quoted(name)} has a control character or an unusual space")
    if name != name.strip():
        raise InputError(f"the name {quoted(name)} has a space at one end")
    return name


Name = Annotated[str, Field(min_length=1, max_length=60), AfterValidator(_plain)]
Names = Annotated[list[Name], Field(min_length=1, max_length=MAX_TERRITORIES)]


def _require_distinct(where: str, names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{quoted(name)} appears twice in {where}")
        seen.add(name.casefold())


def _require_among(where: str, kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    _require_distinct(where, names)
    for name in names:
        if name not in known:
            raise InputError(f"{where}: {unknown(kind, name, known)}")


class Region(Model):
    """A group of territories that gives a bonus to a player who holds them all."""

    name: Name
    territories: Names
    bonus: int = Field(default=0, ge=0, le=1000, description="Troops a turn for holding all of it.")


class Map(Model):
    """The territories, borders, regions and objectives of a game."""

    territories: Names
    borders: list[Names] = Field(
        max_length=MAX_BORDERS, description="Pairs of territories. A border runs both ways."
    )
    regions: list[Region] = Field(min_length=1, max_length=MAX_TERRITORIES)
    objectives: list[Names] = Field(
        min_length=1, max_length=100, description="Each lists the regions that win together."
    )

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        _require_distinct("the territories", self.territories)
        self._check_borders()
        self._check_regions()
        regions = [region.name for region in self.regions]
        for number, objective in enumerate(self.objectives, 1):
            _require_among(f"objective {number}", "region", objective, regions)
        _require_distinct("the objectives", ("+".join(sorted(each)) for each in self.objectives))
        return self

    def _check_borders(self) -> None:
        for number, border in enumerate(self.borders, 1):
            if len(border) != 2:
                raise InputError(f"border {number} must name 2 territories, not {len(border)}")
            _require_among(f"border {number}", "territory", border, self.territories)
        first = self.territories[0]
        reached = self.distances([first])
        for name in self.territories:
            if name not in reached:
                raise InputError(f"no borders lead from {quoted(first)} to {quoted(name)}")

    def _check_regions(self) -> None:
        _require_distinct("the regions' names", (region.name for region in self.regions))
        for region in self.regions:
            where = f"the region {quoted(region.name)}"
            _require_among(where, "territory", region.territories, self.territories)
        _require_distinct("the regions", (t for each in self.regions for t in each.territories))

    @cached_property
    def neighbours(self) -> dict[str, list[str]]:
        across: dict[str, set[str]] = {name: set() for name in self.territories}
        for one, other in self.borders:
            across[one].add(other)
            across[other].add(one)
        return {name: sorted(others) for name, others in across.items()}

    @cached_property
    def goals(self) -> dict[str, list[str]]:
        """Each objective, named as "NW+SE", and the territories that it needs."""
        within = {region.name: region.territories for region in self.regions}
        return {
            "+".join(objective): [name for region in objective for name in within[region]]
            for objective in self.objectives
        }

    def objective_named(self, written: object) -> str:
        """The objective's own name, whatever the order of its regions."""
        for name in self.goals:
            if isinstance(written, str) and sorted(written.split("+")) == sorted(name.split("+")):
                return name
        raise InputError(unknown("objective", written, self.goals))

    def check_territory(self, name: str) -> None:
        if name not in self.neighbours:
            raise InputError(unknown("territory", name, self.territories))

    def distances(self, ends: Sequence[str]) -> dict[str, int]:
        """How many borders lie between each territory and the nearest of `ends`."""
        distance, reached = dict.fromkeys(ends, 0), list(ends)
        for name in reached:
            for other in self.neighbours[name]:
                if other not in distance:
                    distance[other] = distance[name] + 1
                    reached.append(other)
        return distance
