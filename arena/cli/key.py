"""The `arena key` commands."""

import typer

from arena.cli import options
from arena.cli.backup import existing_store
from arena.cli.help import Command, Group
from arena.cli.output import print_json, say
from arena.core.errors import InputError

app = typer.Typer(
    cls=Group,
)


@app.callback(invoke_without_command=True)
def key(context: typer.Context, data: options.Data = None, as_json: options.AsJson = False) -> None:
    """Print your public key as a player, or replace your arena's key.

    Whoever opens a match can pass the printed text to --seat, to reserve a seat for you.
    """
    from arena.inputs.data_folder import DataFolder

    if context.invoked_subcommand:
        if data or as_json:
            raise InputError(f"give the options after `arena key {context.invoked_subcommand}`")
        return
    public = DataFolder(data).seat_key().public
    if as_json:
        print_json({"key": public.text})
    else:
        print(f"key:{public.text}")


@app.command(cls=Command)
def rotate(
    data: options.Data = None, database: options.Database = None, as_json: options.AsJson = False
) -> None:
    """Give your arena a new key, signed by the old one. Clients and monitors follow it."""
    from arena.inputs.data_folder import DataFolder
    from arena.store.ownership import rotate_key

    folder = DataFolder(data)
    with existing_store(data, database) as store:
        *_, old, new = rotate_key(folder, store.database).public.history
    if as_json:
        print_json({"retired": old.text, "key": new.text})
        return
    say(f"Key {old.fingerprint} is retired, and the arena's key is now {new.fingerprint}.")
    say(f"Copy {folder.path / 'arena.key'} to any replicas, start the servers, and back up.")
