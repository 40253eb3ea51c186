"""The `arena analyze` command."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.options import value
from arena.cli.output import (
    complain,
    heading,
    print_json,
    say,
    show_table,
    working,
)
from arena.core.errors import InputError
from arena.core.wording import in_words, spaced


def analyze(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="A scenario's files (domain first), or folders.")
    ] = None,
    mechanism: Annotated[
        str | None, value("NAME", "The mechanism, if the files do not show it.")
    ] = None,
    param: options.Param = None,
    seats: options.Seats = None,
    seed: Annotated[int, value("N", "Deal the values that `arena play --seed` would.")] = 0,
    plot: Annotated[
        Path | None, value("FILE", "Draw the utility space, as SVG, PNG, PDF or HTML.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Describe a scenario's outcomes, Pareto frontier and bargaining solutions.

    With no files, --mechanism deals a scenario at random. Exits 2 if any scenario cannot be read.
    """
    from arena.api.analyze import analyze as analyze_scenarios
    from arena.reports.charts import chart_format

    if plot:
        chart_format(plot)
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
        show_table(("", ""), ((spaced(k), in_words(v, as_amounts=True)) for k, v in facts.items()))
        if plot:
            say(f"The chart is in {plot}")
    for fault in found.faults:
        complain(fault)
    raise typer.Exit(2 if found.faults else 0)
