from typing import Annotated

import typer

from arena.cli import options
from arena.cli.output import print_json, say


def open_(
    url: Annotated[str, typer.Argument(help="The arena's address.")],
    mechanism: Annotated[str, typer.Argument(help="A name from `arena mechanisms`.")],
    seat: Annotated[
        list[str] | None,
        typer.Option(metavar="WHO", help="open, invite, key:KEY, a built-in agent or a URL."),
    ] = None,
    param: options.Param = None,
    scenario: options.Scenario = None,
    own_values: Annotated[
        bool, typer.Option("--own-values", help="Seats that join bring their own values.")
    ] = False,
    seed: options.Seed = None,
    timeout: options.Timeout = 60,
    disclosure: options.Disclosure = None,
    repair: options.Repair = None,
    guard: options.Guard = None,
    preset: options.Preset = None,
    token: options.Token = None,
    as_json: options.AsJson = False,
) -> None:
    """Open a match in a running arena, and print its id."""
    from arena.client.remote import open_with_invitations

    match_id, invitations = open_with_invitations(
        url,
        mechanism,
        seat,
        params=options.read_params(param),
        scenario=scenario,
        token=token,
        own_values=own_values,
        seed=seed,
        timeout_s=timeout,
        disclosure=disclosure,
        repair=repair,
        guard=guard,
        preset=preset,
    )
    if as_json:
        print_json({"match_id": match_id, "invitations": invitations})
    else:
        say(match_id)
        for invitation in invitations:
            say(f"arena join {url} --match {match_id[:12]} --invitation {invitation} --agent SPEC")
