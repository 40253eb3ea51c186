"""The `arena run` command."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, value
from arena.cli.output import (
    complain,
    print_json,
    progress_bar,
    say,
    show_table,
    styled,
)
from arena.core.errors import InputError

if TYPE_CHECKING:
    from arena.experiments.humans.executor import HumanExecutor
    from arena.experiments.run import Progress, Run

_MAX_CELLS_LISTED = 40


def _show_progress(show: Callable[[str, int, int], None], now: "Progress") -> None:
    label = f"{now.planned - now.finished:,} left, {now.lost:,} lost, {now.tokens:,} tokens"
    show(label, now.finished, now.planned)


@contextmanager
def _serve_people(
    host: str, port: int, public_url: str | None, humans: "HumanExecutor"
) -> Iterator[None]:
    from arena.server.listener import Listening
    from arena.server.web.study import serving

    with Listening(host, port, public_url) as listening, serving(humans, listening):
        if humans.assignment.warning:
            complain(humans.assignment.warning)
        say("Give each participant their own link. It stays the same if you stop and run again.")
        for person in humans.people.values():
            link = f"{listening.urls[-1]}/play#{person.invitation}"
            say(f"  {person.name} ({len(person.left):,} to play)", link)
        say("Ctrl-C stops the run.")
        yield


def _count(plan: Path, repeats: int | None, as_json: bool) -> None:
    from arena.experiments.plans.assignment import SeatAssignment
    from arena.experiments.plans.expansion import study_of

    planned = study_of(plan, repeats).plan
    assignment = SeatAssignment(planned)
    attended = sum(cell.repeats for cell in planned.cells if cell.makes_calls)
    if as_json:
        cells = [{"cell": cell.label, "matches": cell.repeats} for cell in planned.cells]
        counts = {"matches": planned.matches, "moves": 0, "attended": attended}
        print_json({**counts, "participants": len(assignment.names), "cells": cells})
        return
    shown = planned.cells[:_MAX_CELLS_LISTED]
    show_table(["Cell", "Matches"], ((cell.label, f"{cell.repeats:,}") for cell in shown))
    if len(planned.cells) > len(shown):
        say(f"and {len(planned.cells) - len(shown):,} more cells")
    say(f"Matches: {planned.matches:,}. With a model or a remote seat: {attended:,}.")
    if assignment.names:
        with_people = sum(cell.repeats for cell in planned.cells if cell.human_seats)
        say(f"With people: {with_people:,}. Participants: {len(assignment.names):,}.")
    if assignment.warning:
        complain(assignment.warning)


def _show_result(done: "Run") -> None:
    say(
        f"{done.matches:,} of {done.planned:,} matches are finished, {done.played_now:,} of them "
        f"in this run: {done.moves:,} moves, {done.defaults:,} by default, {done.tokens:,} tokens."
    )
    if done.retried or done.lost:
        say(f"Attempts retried: {done.retried:,}. Matches lost, and not scored: {done.lost:,}.")
    for trouble in done.troubles:
        say("   ", styled("lost", "red"), trouble)
    if done.stopped:
        say(f"The run stopped because {done.stopped}.")
    for limit in done.limits:
        say(styled("met   ", "green") if limit.is_met else styled("missed", "red"), limit)
        for transcript in () if limit.is_met else limit.transcripts:
            say("       arena show", transcript)
    if done.matches < done.planned:
        say("Run the same command again to play the rest.")
    else:
        say(f"Next: arena report {done.path}")


def run(
    plan: Annotated[Path, typer.Argument(help="The experiment's plan, as a TOML file.")],
    out: Annotated[
        Path | None, value("DIR", "The folder for the results. An earlier run resumes.")
    ] = None,
    repeats: Annotated[
        int | None, value("N", "Play each cell N times, whatever the plan says.")
    ] = None,
    workers: Annotated[int, value("N", "Play scripted matches in this many processes.")] = 1,
    cluster: Annotated[
        str | None, value("ADDRESS", "Use this Dask scheduler instead of --workers.")
    ] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Check the plan and count its matches.")] = False,
    host: Annotated[str, value("ADDRESS", "The IP address of participants' pages.")] = "127.0.0.1",
    port: options.Port = 8100,
    public_url: options.PublicUrl = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Run an experiment from a plan, or resume one.

    Exits 1 if a match was not played, or a limit in the plan's `[expect]` table was missed.
    """
    from arena.experiments.run import run as run_plan

    if dry_run:
        _count(plan, repeats, as_json)
        return
    if out is None:
        raise InputError("name a folder for the results with --out DIR")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_bar() as show:
            done = run_plan(
                plan,
                out,
                repeats=repeats,
                workers=workers,
                cluster=cluster,
                data=data,
                progress=partial(_show_progress, show),
                serve=partial(_serve_people, host, port, public_url),
            )
    except KeyboardInterrupt:
        complain("stopped; run the same command again to play the rest")
        raise typer.Exit(130) from None
    if as_json:
        print_json(done.to_json())
    else:
        _show_result(done)
    raise typer.Exit(0 if done else 1)
