from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.output import (
    complain,
    heading,
    keep_output_for_json,
    print_json,
    say,
    show_table,
    working,
)
from arena.core.data import Json
from arena.core.errors import InputError

_MOST_ITEMS_SHOWN = 40


def _cell(value: Json) -> str:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_cell(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        shown = value[:_MOST_ITEMS_SHOWN]
        items = [f"({_cell(v)})" if isinstance(v, list | tuple | dict) else _cell(v) for v in shown]
        more = [f"and {len(value) - len(shown):,} more"] * (len(value) > len(shown))
        return ", ".join(items + more) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def analyze(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="A scenario's files (domain first), its folder, or a folder of them."),
    ] = None,
    mechanism: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Where the files do not tell, or to deal a scenario."),
    ] = None,
    param: options.Param = None,
    seats: options.Seats = None,
    seed: Annotated[int, typer.Option(help="Deals the values that `play --seed` would.")] = 0,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the utility space, as SVG, PNG, PDF or HTML."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe a scenario: outcomes, Pareto frontier and solutions. Exits 2 if any is bad."""
    from arena.api.analyze import analyze as analyze_scenarios
    from arena.reports.charts import chart_format

    if plot:
        chart_format(plot)
    if as_json:
        keep_output_for_json()
    with working("Analyzing"):
        params = options.read_params(param)
        found = analyze_scenarios(paths, mechanism=mechanism, params=params, seats=seats, seed=seed)
        if plot and len(found) > 1:
            raise InputError(f"--plot draws one scenario, and there are {len(found)} here")
        if plot and found:
            found[0].plot(plot)
    for scenario in found:
        if as_json:
            print_json(scenario.facts)
            continue
        facts = scenario.facts
        heading(facts.pop("path") or f"seed {seed}")
        show_table(("", ""), ((key.replace("_", " "), _cell(fact)) for key, fact in facts.items()))
        if plot:
            say(f"The chart is in {plot}")
    for fault in found.faults:
        complain(fault)
    raise typer.Exit(2 if found.faults else 0)
