"""Renders the report as one HTML page, with no script and nothing loaded from elsewhere."""

from collections.abc import Iterable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from arena.core.data import JsonObject
from arena.ratings.methods import METHODS
from arena.ratings.resampling import MIN_SEEDS
from arena.reports.figures import Figure
from arena.reports.grouping import joined
from arena.reports.measures import OF_MATCHES, OF_SEATS

_MOST_CELLS_SHOWN = 2000
_TOO_LONG = 1e9
_MARGIN = 3
"""The percentage of a bar's track that is left empty at each end."""


def places_for(*numbers: float | None) -> int:
    known = [abs(each) for each in numbers if each is not None]
    if all(each == round(each) for each in known):
        return 0
    return next((places for places, least in enumerate((1000, 100, 1)) if max(known) >= least), 3)


def column(rows: Sequence[JsonObject], name: str | None) -> list[JsonObject]:
    return [row["means"][name] for row in rows if name in row["means"]]


def column_places(rows: Sequence[JsonObject], name: str) -> int:
    means = column(rows, name)
    return places_for(*(mean[end] for mean in means for end in ("value", "low", "high")))


def written(number: float, places: int, percent: bool = False, sign: str = "") -> str:
    """Format a number with a true minus sign. Pass "+" as `sign` to show it as a change."""
    if percent:
        number, places = 100 * number, int(number not in (0, 1))
    if abs(number) >= _TOO_LONG:
        text = f"{number:{sign}.3g}".replace("e+0", "e").replace("e+", "e")
    else:
        sign = sign if round(number, places) else ""
        text = f"{number:{sign}z{',' * (abs(number) >= 10_000)}.{places}f}"
    return text.replace("-", "\N{MINUS SIGN}")


def extent(estimates: Iterable[JsonObject], key: str = "value") -> tuple[float, float]:
    ends = [
        each[end] for each in estimates for end in (key, "low", "high") if each[end] is not None
    ]
    return min(ends, default=0), max(ends, default=0)


def along(number: float, least: float, most: float) -> str:
    part = (number - least) / (most - least) if most > least else 0.5
    return f"{_MARGIN + (100 - 2 * _MARGIN) * part:.1f}%"


def measures_in(rows: Sequence[JsonObject], game: JsonObject, are_usual: bool) -> list[str]:
    found, usual = {name for row in rows for name in row["means"]}, OF_MATCHES | OF_SEATS
    if not game["overall"].get("revenue", {}).get("value"):
        found.discard("revenue")  # seats only pay one another
    return [name for name in game["measures"] if name in found and (name in usual) == are_usual]


def _cells_shown(cells: Sequence[JsonObject]) -> list[JsonObject]:
    """Return the cells to list. If there are too many, those with problems come first."""
    if len(cells) > _MOST_CELLS_SHOWN:
        cells = sorted(cells, key=lambda c: (c["scored"] == c["planned"], not c["defaulted"]))
    return list(cells[:_MOST_CELLS_SHOWN])


def render(found: JsonObject, figures: Sequence[Figure]) -> str:
    templates = Environment(
        loader=PackageLoader("arena.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["grouped"] = "{:,}".format
    helpers = places_for, column, column_places, written, extent, along, measures_in, joined
    templates.globals |= {helper.__name__: helper for helper in helpers}
    templates.globals |= {"METHODS": METHODS, "MIN_SEEDS": MIN_SEEDS, "OF_SEATS": OF_SEATS}
    return templates.get_template("report.html").render(
        report=found,
        cells=_cells_shown(found["cells"]),
        figures=figures,
        drawn={each.curve: each.svg for each in figures},
    )
