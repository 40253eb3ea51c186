"""The `arena token` commands."""

from typing import Annotated, Literal

import typer

from arena.cli import options
from arena.cli.backup import existing_store
from arena.cli.help import Command, Group
from arena.cli.options import value
from arena.cli.output import complain, print_json, say, show_table

app = typer.Typer(cls=Group, no_args_is_help=True, help="Manage the tokens that callers need.")


@app.command(cls=Command)
def create(
    name: Annotated[str, value("NAME", "Whom the token is for, as a note to yourself.")] = "",
    role: Annotated[
        Literal["player", "organiser", "metrics"],
        typer.Option(
            help="An organiser may also seat agents by URL. A metrics token reads /metrics."
        ),
    ] = "player",
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Make a token and print it, once. Only its hash is kept."""
    from arena.inputs.data_folder import DataFolder
    from arena.store.store import Store

    with Store(DataFolder(data), database) as store:
        account, token = store.tokens.create(name, role)
    if as_json:
        print_json({"token": token, "account": account.id, "role": role})
        return
    complain(f"this is the only time that the token of {role} {account.id} is shown")
    print(token)


@app.command("list", cls=Command)
def list_(
    data: options.Data = None, database: options.Database = None, as_json: options.AsJson = False
) -> None:
    """List the tokens that were made. The tokens themselves are not kept."""
    with existing_store(data, database) as store:
        issued = store.tokens.issued()
    if as_json:
        print_json([each._asdict() for each in issued])
    elif issued:
        show_table(("account", "name", "role", "created", "revoked"), issued)
    else:
        say("There are no tokens; `arena token create` makes one.")


@app.command(cls=Command)
def revoke(
    which: Annotated[
        str, typer.Argument(metavar="ACCOUNT", help="An account's id, name or token.")
    ],
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Revoke a token. Running servers refuse it within two seconds."""
    with existing_store(data, database) as store:
        revoked = store.tokens.revoke(which)
    if as_json:
        print_json(revoked._asdict())
    else:
        say(f"The token of {revoked.role} {revoked.account} is revoked.")
