import signal
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.narration import show_findings, show_seats, show_status
from arena.cli.output import console, keep_output_for_json, print_json, say


def play(
    mechanism: options.Mechanism,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help=f"For the next seat: {options.AGENT_SPECS}."),
    ] = None,
    param: options.Param = None,
    scenario: options.Scenario = None,
    seats: options.Seats = None,
    seed: options.Seed = None,
    timeout: options.Timeout = 60,
    disclosure: options.Disclosure = None,
    repair: options.Repair = None,
    guard: options.Guard = None,
    preset: options.Preset = None,
    extractor: Annotated[
        str | None, typer.Option(metavar="SPEC", help="The model that reads prose, when free.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the transcript here, and arena.pub beside it."),
    ] = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Play one match here. Seats left over get the mechanism's baseline agent."""
    from arena.experiments.play import play as play_match

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the abort is recorded
    if as_json:
        keep_output_for_json()
    match = play_match(
        mechanism,
        agent or (),
        params=options.read_params(param),
        scenario=scenario,
        seats=seats,
        seed=seed,
        timeout_s=timeout,
        disclosure=disclosure,
        repair=repair,
        guard=guard,
        preset=preset,
        extractor=extractor,
        data=data,
    )
    if out:
        match.save(out)
    if as_json:
        print_json(
            {
                "match_id": match.match_id,
                "outcome": match.outcome,
                "utilities": match.utilities,
                "moves": match.moves,
                "defaults": match.defaults,
                "path": out and str(out),
            }
        )
        return
    report = match.verify()
    show_seats(report)
    console.print()
    show_status(out or match.match_id[:12], report, f"{match.moves} moves")
    show_findings(report)
    if not out:
        say(f"The transcript is in the store: arena export {match.match_id[:12]} --out FILE")
