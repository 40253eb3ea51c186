from typing import Annotated

import typer

from arena.cli import options
from arena.cli.output import print_json, say


def open_(
    url: Annotated[str, typer.Argument(help="The arena's address.")],
    mechanism: Annotated[str, typer.Argument(help="A name from `arena mechanisms`.")],
    seat: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHO", help="open, invite (a person), key:KEY, a built-in agent or a URL."
        ),
    ] = None,
    param: options.Param = None,
    scenario: options.Scenario = None,
    own_values: Annotated[
        bool, typer.Option("--own-values", help="Seats that join bring their own values.")
    ] = False,
    seed: options.Seed = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For each move: 60, or 600 with an invite seat."),
    ] = None,
    disclosure: options.Disclosure = None,
    repair: options.Repair = None,
    guard: options.Guard = None,
    preset: options.Preset = None,
    token: options.Token = None,
    as_json: options.AsJson = False,
) -> None:
    """Open a match in a running arena, and print its id and a link for each invitation."""
    from arena.client.connection import base_url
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
    links = [f"{base_url(url)}/play#{match_id}/{invitation}" for invitation in invitations]
    if as_json:
        print_json({"match_id": match_id, "invitations": invitations, "links": links})
    else:
        say(match_id)
        for invitation, link in zip(invitations, links, strict=True):
            join = f"arena join {url} --match {match_id[:12]} --invitation {invitation}"
            say(f"Seat {invitation.partition('-')[0]}, for a person: {link}")
            say(f"  or for an agent: {join} --agent SPEC")
