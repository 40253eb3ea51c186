from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the transcripts and arena.pub are left.")
    ] = Path("arena-demo"),
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a server, play four matches over MCP and A2A, and verify them."""
    from arena.cli.demo_runner import run_demo

    run_demo(out, data, as_json)
