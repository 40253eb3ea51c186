"""The `arena clear` command."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.cli import options
from arena.cli.formatting import show_checks
from arena.cli.output import console, keep_output_for_json, print_json, say, show_table, working
from arena.core.amounts import show_amount
from arena.core.errors import InputError

_MOST_ROWS_SHOWN = 50


def _read_columns(written: list[str]) -> dict[str, str]:
    pairs = [each.partition("=") for each in written]
    if not all(use and heading for use, _, heading in pairs):
        raise InputError('--column takes USE=HEADING, as in --column bid="Your offer"')
    return {use: heading for use, _, heading in pairs}


def clear(
    mechanism: options.Mechanism,
    file: Annotated[Path, typer.Argument(help="The reports, as CSV, .xlsx or JSON.")],
    param: options.Param = None,
    decimal: Annotated[
        Literal[".", ","] | None,
        typer.Option(help="The decimal mark, if the CSV leaves it in doubt."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="USE=HEADING", help='Which column is which, as in bid="Your offer".'),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="HEADING", help="A column to pass over.")
    ] = None,
    keep: Annotated[
        list[int] | None,
        typer.Option(metavar="LINE", help="A line that was doubted, but is right as it stands."),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook to read.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Repeats the draws of a rule that draws.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the result as CSV.")
    ] = None,
    transcript: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a signed transcript, and arena.pub beside it."),
    ] = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a one-shot mechanism on reports of your own."""
    from arena.api.clear import clear as clear_file
    from arena.inputs.data_folder import write_whole

    paths = [path.resolve() for path in (file, out, transcript) if path]
    if len(set(paths)) < len(paths):
        raise InputError("the reports, --out and --transcript must be different files")
    if out and out.suffix.lower() == ".jsonl":
        raise InputError("--out writes CSV; use --transcript for a transcript")
    if out and out.suffix.lower() == ".xlsx":
        raise InputError("--out writes CSV, which Excel opens; end its name in .csv")
    if as_json:
        keep_output_for_json()
    with working("Clearing"):
        cleared = clear_file(
            mechanism,
            file,
            params=options.read_params(param),
            decimal=decimal,
            columns=_read_columns(column or []),
            ignore=ignore or (),
            keep=keep or (),
            sheet=sheet,
            seed=seed,
        )
        if out:
            write_whole(out, cleared.to_csv())
        if transcript:
            cleared.record(data).save(transcript)
    if as_json:
        print_json(cleared.to_json())
        return
    header, *rows = islice(cleared.rows(), _MOST_ROWS_SHOWN + 1)
    show_table([str(heading) for heading in header], rows)
    if len(cleared.reports) > len(rows):
        say(f"... and {len(cleared.reports) - len(rows):,} more; --out FILE.csv writes them all.")
    if cleared.payments is not None:
        say(f"revenue: {show_amount(sum(cleared.payments))}")
    losers = [
        cleared.name(seat) for seat, is_sound in enumerate(cleared.ex_post_ir) if is_sound is False
    ]
    if losers:
        say(f"Below their outside option: {', '.join(losers[:_MOST_ROWS_SHOWN])}")
    if cleared.seed is not None:
        say(f"The rule draws. --seed {cleared.seed} repeats this result.")
    if cleared.ignored_columns:
        say(f"Ignored columns: {', '.join(cleared.ignored_columns)}")
    for note in cleared.notes:
        say(f"Note: {note}")
    console.print()
    show_checks(cleared.checks)
    if cleared.case.true_types is None:
        say("No true values were given, so each report is taken as true.")
