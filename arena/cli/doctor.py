"""The `arena doctor` command."""

import logging
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.output import print_json, say, styled, working

_STYLES = {"ok": "green", "warning": "yellow", "fault": "bold red"}


def doctor(
    url: Annotated[str, typer.Argument(help="An A2A agent's address, as --agent takes it.")],
    timeout: options.Timeout = 30,
    as_json: options.AsJson = False,
) -> None:
    """Play a few turns against an A2A agent, and say what is wrong with it.

    Exits 1 if it finds a fault.
    """
    from arena.api.doctor import diagnose

    logging.getLogger("arena").setLevel(logging.ERROR)  # the findings would repeat the warnings
    with working("Playing a few turns"):
        found = diagnose(url if "://" in url else f"http://{url}", timeout)
    is_healthy = all(each.status != "fault" for each in found)
    if as_json:
        print_json({"healthy": is_healthy, "checks": [each._asdict() for each in found]})
    for each in () if as_json else found:
        say(styled(f"{each.status:7}", _STYLES[each.status]), f"{each.name}: {each.detail}")
        if each.remedy:
            say(" " * 7, each.remedy)
    raise typer.Exit(not is_healthy)
