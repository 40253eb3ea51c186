from typing import Annotated, Literal

import typer

from arena.cli import options
from arena.cli.output import complain, print_json

app = typer.Typer(no_args_is_help=True, help="Tokens, which callers need beyond loopback.")


@app.command()
def create(
    name: Annotated[str, typer.Option(help="Whom it is for, as a note to yourself.")] = "",
    role: Annotated[
        Literal["player", "organiser"], typer.Option(help="An organiser may name URLs to call.")
    ] = "player",
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Make a token and print it, once. Only its hash is kept."""
    from arena.store.folder import DataFolder
    from arena.store.store import Store

    with Store(DataFolder(data), database) as store:
        account, token = store.tokens.create(name, role)
    if as_json:
        print_json({"token": token, "account": account.id, "role": role})
        return
    complain(f"this is the only time that the token of {role} {account.id} is shown")
    print(token)
