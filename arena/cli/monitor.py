"""The `arena monitor` command."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, value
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
    url: options.Url,
    once: Annotated[bool, flag("--once", "Check the log once, and exit.")] = False,
    every: Annotated[float, value("SECONDS", "The time between checks.", min=0.1, max=86400)] = 30,
    grace: Annotated[
        float, value("SECONDS", "Report matches that are this far overdue.", min=0)
    ] = 60,
    max_age: Annotated[
        float, value("DAYS", "Report private matches that stay open this long.", min=0)
    ] = 7,
    key: options.ArenaKey = None,
    checkpoint: options.Checkpoint = None,
    receipts: options.Receipts = None,
    start_over: Annotated[
        bool, flag("--start-over", "Forget earlier checks, but keep evidence.")
    ] = False,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Watch an arena's log for forks and overdue matches.

    Exits 0 if all is well, 1 if the log is proved to have forked, 3 if something is suspect but not
    proved, and 4 if the arena cannot be reached.
    """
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
            look = watching.poll(time.time())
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
