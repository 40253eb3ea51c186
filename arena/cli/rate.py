"""The `arena rate` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.formatting import EXIT_CODES
from arena.cli.options import flag, value
from arena.cli.output import (
    complain_of,
    console,
    heading,
    print_json,
    say,
    show_table,
    working,
)

if TYPE_CHECKING:
    from arena.ratings.leaderboard import Leaderboard


def _show(game: object, board: "Leaderboard") -> None:
    from arena.ratings.methods import METHODS

    title, places, _ = METHODS[board.method]
    heading(f"{game}: {title}, on {board.matches:,} matches")
    has_groups = any(each.group > 1 and each.rating for each in board.ratings)
    has_abandoned = any(each.abandoned for each in board.ratings)
    rows = [
        [
            each.place,
            each.agent,
            f"{each.rating.value:z.{places}f}" if each.rating else "-",
            each.rating and each.rating.interval(places),
            f"{each.matches:,}",
            f"{each.seeds:,}",
            *[f"{each.abandoned:,}"] * has_abandoned,
            *[each.rating and each.group] * has_groups,
        ]
        for each in board.ratings
    ]
    columns = ["rank", "agent", "rating", "95% interval", "matches", "seeds"]
    show_table([*columns, *["abandoned"] * has_abandoned, *["group"] * has_groups], rows)
    if effect := board.role_effect:
        interval = "" if effect.low is None else f" ({effect.interval(places)})"
        say(f"Role effect: the first seat is worth {effect.value:+z.0f} points{interval}.")
    for note in board.notes:
        say(note)


def rate(
    paths: Annotated[list[Path], typer.Argument(help="Experiment folders, or PACT logs.")],
    method: Annotated[
        list[str] | None,
        value(
            "NAME",
            "gain (the default), bradley_terry (the default for PACT's logs), glicko2, "
            "composite or plackett_luce.",
        ),
    ] = None,
    role_effect: Annotated[
        bool, typer.Option(help="Let Bradley-Terry allow for what the first seat is worth.")
    ] = True,
    margin: Annotated[bool, flag("--margin", "Let a wide win count for more in Glicko-2.")] = False,
    key: options.FolderKey = None,
    own: options.Own = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate the agents in experiments or logs, with 95% intervals.

    Transcripts that are not valid are named and left out.
    """
    from arena.api.rate import rate as rate_agents

    with working("Rating"):
        ratings = rate_agents(
            paths,
            methods=method or (),
            role_effect=role_effect,
            margin=margin,
            key=key,
            mechanisms=own,
        )
    if as_json:
        print_json(ratings.to_json())
    else:
        for game, board in ratings.boards:
            _show(game, board)
        console.print()
        for note in ratings.notes:
            say(note)
    complain_of(ratings.faults)
    raise typer.Exit(EXIT_CODES[ratings.status])
