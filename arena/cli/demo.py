"""The `arena demo` command."""

from pathlib import Path
from typing import Annotated

from arena.cli import options
from arena.cli.options import value


def demo(
    out: Annotated[Path, value("DIR", "The folder for the transcripts and arena.pub.")] = Path(
        "arena-demo"
    ),
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a server, play four matches over MCP and A2A, and verify them."""
    from arena.cli.demo_runner import run_demo

    run_demo(out, data, as_json)
