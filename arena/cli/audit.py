"""The `arena audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.formatting import figure
from arena.cli.output import complain, console, heading, print_json, say, show_table, working

_MOST_FINDINGS_SHOWN = 50
_ROOM_FOR_ALL = 72  # in a narrower terminal, whole figures would leave no room for names


def audit(
    paths: Annotated[list[Path], typer.Argument(help="PACT or Deal or No Deal logs, or folders.")],
    as_json: options.AsJson = False,
) -> None:
    """Find irrational moves and broken rules in other systems' logs.

    Exits 2 if any log cannot be read. To check this arena's own transcripts, use `arena verify`.
    """
    from arena.api.audit import Audit

    audited, shown, found = Audit(paths), list[str](), 0
    with working("Auditing"):
        for game in audited:
            if as_json:
                print_json(game)
                continue
            found += len(game["findings"])
            for finding in game["findings"][: _MOST_FINDINGS_SHOWN - len(shown)]:
                shown.append(f"{game['path']}:{game['line']}: {finding}")
    if not as_json and (summary := audited.summary()):
        for finding in shown:
            say(finding)
        if found > len(shown):
            say(f"... and {found - len(shown):,} more; --json lists them all.")
        for title, rows in summary.items():
            heading(title)
            columns = [key.replace("_", "\n") for key in next(iter(rows.values()))]
            cells = ([name, *(figure(v, 3) for v in row.values())] for name, row in rows.items())
            show_table(
                ["", *columns], cells, unbroken=columns if console.width >= _ROOM_FOR_ALL else ()
            )
        console.print()
        say("These logs are unsigned: the audit shows what they say, not that it happened.")
    for fault in audited.faults:
        complain(fault)
    raise typer.Exit(2 if audited.faults else 0)
