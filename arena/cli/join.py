import logging
import signal
from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.cli import options
from arena.cli.formatting import action_in_words, in_words, show_findings, show_seats, show_status
from arena.cli.output import console, keep_output_for_json, print_json, say, styled
from arena.core.agent import Turn
from arena.core.data import JsonObject
from arena.verifier.report import Status

OwnValues = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your own values, as TOML or JSON. They are never sent."),
]
Guard = Annotated[bool, typer.Option(help="Sign no move that risks a loss on your own values.")]
HoldBack = Annotated[
    bool | None,
    typer.Option(
        "--hold-back/--no-hold-back",
        help="Hide sealed moves from the arena until all are in. By default, in a private match.",
    ),
]
ArenaKey = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The arena's key. By default, the one first seen."),
]


def _tell(turn: Turn, action: JsonObject) -> None:
    say(styled(f"turn {turn.turn}:", "cyan"), action_in_words(action))


def join(
    url: Annotated[str, typer.Argument(help="The arena's address.")],
    agent: options.Agent,
    match: Annotated[
        str | None, typer.Option(metavar="ID", help="By default, the oldest on dealt values.")
    ] = None,
    mechanism: Annotated[
        str | None,
        typer.Option(help="Join the next match of this. FILE.py:CLASS for rules not installed."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="By default, the agent's name.")] = None,
    seat: Annotated[int | None, typer.Option(help="By default, the first that is free.")] = None,
    invitation: Annotated[str | None, typer.Option(help="For a seat that is reserved.")] = None,
    token: options.Token = None,
    values: OwnValues = None,
    guard: Guard = True,
    hold_back: HoldBack = None,
    protocol: Literal["a2a", "mcp"] = "a2a",
    key: ArenaKey = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the transcript here as well.")
    ] = None,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Play a match in a running arena, signing each move, and verify it."""
    from arena.client.remote import join as join_match
    from arena.inputs.data_folder import DataFolder

    if as_json:
        keep_output_for_json()
    else:
        logging.getLogger("arena.client").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the agent is closed too
    played = join_match(
        url,
        agent,
        match=match,
        mechanism=mechanism,
        name=name,
        seat=seat,
        invitation=invitation,
        token=token,
        values=values,
        hold_back=hold_back,
        guard=guard,
        protocol=protocol,
        key=key,
        data=data,
        on_move=None if as_json else _tell,
    )
    if out:
        played.save(out)
    report, kept = played.verify(), DataFolder(data).joined(played.match_id)
    if as_json:
        mine = {"seat": played.seat, "result": played.result, "kept": str(kept)}
        print_json({**report.to_json(), **mine})
    else:
        console.print()
        show_seats(report)
        if played.result and not report.outcome:
            known = {key: value for key, value in played.result.items() if value is not None}
            say(styled("your result:", "bold"), in_words({**known.pop("summary"), **known}))
        console.print()
        show_status(played.match_id[:12], report)
        show_findings(report)
        what = (
            "transcript, receipts and agreement" if played.agreement else "transcript and receipts"
        )
        say(f"Your {what} are in {kept}")
    # A private match's copy is always incomplete, which is no failure of joining.
    raise typer.Exit(report.status in (Status.INVALID, Status.UNREADABLE))
