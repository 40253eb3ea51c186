"""The `arena key` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.backup import existing_store
from arena.cli.help import Command, Group
from arena.cli.options import flag, value
from arena.cli.output import print_json, say
from arena.core.errors import InputError

if TYPE_CHECKING:
    from arena.inputs.data_folder import DataFolder, KeyName

app = typer.Typer(cls=Group)

Seat = Annotated[bool, flag("--seat", "Change your key as a player, and not the arena's key.")]


@app.callback(invoke_without_command=True)
def key(context: typer.Context, data: options.Data = None, as_json: options.AsJson = False) -> None:
    """Print your public key as a player, or rotate or encrypt a key.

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
def log(
    data: options.Data = None, database: options.Database = None, as_json: options.AsJson = False
) -> None:
    """Print the name and key of your arena's log, as a witness needs them."""
    from arena.inputs.data_folder import DataFolder
    from arena.ledger.checkpoint import LOG_KEY
    from arena.ledger.cosignatures import VerifierKey
    from arena.store.store import Store

    with Store(DataFolder(data), database, signs=False) as store:
        written = str(VerifierKey(store.origin, LOG_KEY, store.key.public))
    if as_json:
        print_json({"key": written})
    else:
        print(written)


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


def _existing_key(data: Path | None, seat: bool) -> tuple["DataFolder", "KeyName", Path]:
    from arena.inputs.data_folder import DataFolder

    folder = DataFolder(data)
    name: KeyName = "seat" if seat else "arena"
    path = folder.path / f"{name}.key"
    if not path.exists():
        raise InputError(f"there is no {path}; name its folder with --data, or check --seat")
    return folder, name, path


def _typed_passphrase() -> str:
    from arena.inputs.passphrase import ask

    refusal = "there is no terminal to ask for a passphrase; give --new-passphrase-file"
    passphrase = ask("New passphrase: ", refusal)
    if ask("The same again: ", refusal) != passphrase:
        raise InputError("the two passphrases differ, so nothing was changed")
    return passphrase


@app.command(cls=Command)
def encrypt(
    new_passphrase_file: Annotated[
        Path | None, value("FILE", "Read the new passphrase from this file, instead of asking.")
    ] = None,
    seat: Seat = False,
    data: options.Data = None,
    as_json: options.AsJson = False,
) -> None:
    """Keep your arena's key under a passphrase, or change its passphrase."""
    from arena.inputs.passphrase import PASSPHRASE_FILE, KeyCipher, read_passphrase

    folder, name, path = _existing_key(data, seat)
    folder.key_cipher(name)  # asks for the present passphrase before the new one
    new = read_passphrase(new_passphrase_file) if new_passphrase_file else _typed_passphrase()
    folder.set_key_cipher(name, KeyCipher.new(new))
    if as_json:
        print_json({"path": str(path), "encrypted": True})
        return
    say(f"{path} is encrypted, and cannot be recovered without its passphrase.")
    say(f"Commands ask for it, or read it from the file that {PASSPHRASE_FILE} names.")
    say("Earlier backups and copies of the key are as they were, so replace them.")


@app.command(cls=Command)
def decrypt(seat: Seat = False, data: options.Data = None, as_json: options.AsJson = False) -> None:
    """Keep your arena's key without a passphrase again."""
    folder, name, path = _existing_key(data, seat)
    folder.set_key_cipher(name, None)
    if as_json:
        print_json({"path": str(path), "encrypted": False})
    else:
        say(f"{path} has no passphrase now.")
