"""The commands, and the one place where a failure becomes a message and an exit code."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from arena.cli import (
    analyze,
    audit,
    check,
    clear,
    demo,
    design,
    doctor,
    export,
    host,
    join,
    judge,
    key,
    matches,
    mcp,
    mechanisms,
    monitor,
    play,
    rate,
    report,
    run,
    serve,
    show,
    token,
    upkeep,
    verify,
)
from arena.cli import open as opening
from arena.cli.output import InertFormatter, complain
from arena.core.errors import ArenaError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    demo.demo,
    mechanisms.mechanisms,
    play.play,
    run.run,
    report.report,
    rate.rate,
    check.check,
    clear.clear,
    design.design,
    analyze.analyze,
    serve.serve,
    mcp.mcp,
    opening.open_,
    join.join,
    host.host,
    doctor.doctor,
    verify.verify,
    audit.audit,
    judge.judge,
    show.show,
    matches.matches,
    export.export,
    monitor.monitor,
    upkeep.backup,
    upkeep.restore,
    upkeep.move,
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(key.app, name="key")
app.add_typer(token.app, name="token")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("negotiation-arena"))
        raise typer.Exit


@app.callback()
def _arena(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Agents negotiate and bid over MCP and A2A, and anyone can verify the result."""


def main() -> None:
    # The A2A SDK's deprecated tracing doubles the cost of a call.
    os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
    handler = logging.StreamHandler()
    handler.setFormatter(InertFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    try:
        app(prog_name="arena")
    except ArenaError as error:
        complain(str(error))
        sys.exit(2)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(2)
