import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.output import print_json, say, styled

if TYPE_CHECKING:
    from arena.monitor.findings import PollResult

_EXIT_CODES = {"ok": 0, "forked": 1, "suspect": 3, "unreachable": 4}
_STYLES = {"ok": "green", "forked": "red", "suspect": "yellow", "unreachable": "cyan"}


def _show(look: "PollResult") -> None:
    overdue = f", {look.overdue_matches} overdue" if look.overdue_matches else ""
    state = f"log size {look.size:,}, open matches {look.open_matches:,}{overdue}"
    say(look.time, styled(look.status, f"bold {_STYLES[look.status]}"), look.unreachable or state)
    for finding in look.findings:
        if finding.evidence:
            key = Path(finding.evidence).with_name("arena.pub")
            say("   ", styled("proven:", "red"), finding.detail)
            say("    anyone can check it:", f"arena verify {finding.evidence} --key {key}")
        else:
            say("   ", styled("suspicion:", "yellow"), finding.detail)
    for note in look.notes:
        say("    note:", note)


def monitor(
    url: Annotated[str, typer.Argument(help="The arena's address.")],
    once: Annotated[bool, typer.Option("--once", help="Look once, and exit.")] = False,
    every: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, max=86400, help="Between looks.")
    ] = 30,
    grace: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How late a match may be, unremarked.")
    ] = 60,
    max_age: Annotated[
        float,
        typer.Option(
            metavar="DAYS", min=0, help="How long a private match may stay open, unremarked."
        ),
    ] = 7,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The arena's key. By default, the one first seen."),
    ] = None,
    checkpoint: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Checkpoints that others were given.")
    ] = None,
    receipts: options.Receipts = None,
    start_over: Annotated[
        bool, typer.Option("--start-over", help="Forget what was seen here. Evidence is kept.")
    ] = False,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Watch an arena's log. Exits 0 if all is well, 1 forked, 3 suspect, 4 unreachable."""
    from arena.client.log_reader import LogReader
    from arena.inputs.data_folder import DataFolder, read_public_key
    from arena.inputs.files import gather_evidence
    from arena.monitor.monitor import MonitorConfig, monitoring

    given = gather_evidence(key, receipts, checkpoint, data=data)
    known_key = read_public_key(key) if key else None
    config = MonitorConfig(known_key, given.checkpoints, given.receipts, grace, max_age)
    status, told = "unreachable", None
    with (
        LogReader(url) as reader,
        monitoring(reader, DataFolder(data), config, start_over) as watching,
        suppress(KeyboardInterrupt),
    ):
        while True:
            look = watching.look(time.time())
            status, news = look.status, {**look.to_json(), "time": None}
            if as_json:
                print_json(look.to_json())
            elif news != told:
                _show(look)
            if once:
                break
            told = news
            time.sleep(every)
    raise typer.Exit(_EXIT_CODES[status])
