"""The commands that copy an arena: backup, restore, move and adopt."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.options import flag, value
from arena.cli.output import print_json, say, working
from arena.core.errors import InputError

if TYPE_CHECKING:
    from arena.inputs.data_folder import DataFolder
    from arena.store.store import Store

NewLog = Annotated[bool, flag("--new-log", "Start a new log, and abort matches in play.")]
_CHOOSE = (
    "choose what becomes of the log. If the arena may have signed anything since the backup, "
    "going on with the same log would fork it: give --new-log, which gives up the matches then "
    "in play. If it was stopped before the backup and has not run since, give --same-log with the "
    "newest checkpoint that anyone has"
)


def _existing_folder(data: Path | None) -> "DataFolder":
    """Return the data folder, and refuse a mistyped path instead of creating an empty arena."""
    from arena.inputs.data_folder import DataFolder

    folder = DataFolder(data)
    if not (folder.path / "arena.key").exists():
        raise InputError(f"there is no arena in {folder.path}; name its data folder with --data")
    return folder


def existing_store(data: Path | None, database: str | None) -> "Store":
    """Open the store of an arena that already exists, without the right to sign."""
    from arena.store.store import Store

    folder = _existing_folder(data)
    if not (database or folder.has_database()):
        raise InputError(f"{folder.path} has no database of its own; name one with --database")
    return Store(folder, database, signs=False)


def backup(
    out: Annotated[Path, typer.Argument(metavar="FILE", help="The file to create.")],
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Copy an arena's database and keys to one file, even while it runs."""
    from arena.store.backup import back_up

    with existing_store(data, database) as store, working("copying"):
        copied = back_up(store, out)
    if as_json:
        print_json(
            {"path": str(out), "made_at": copied.made_at, "log": copied.log, "size": copied.size}
        )
        return
    say(f"{out} holds the arena as it was at {copied.made_at}, at log size {copied.size:,}.")
    if store.folder.key_cipher():
        say("Its keys are under your passphrase, but every seat's secrets are unencrypted.")
    else:
        say("It has the private keys and every seat's secrets in it.")


def restore(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `arena backup`.")],
    new_log: NewLog = False,
    same_log: Annotated[
        list[Path] | None,
        value("CHECKPOINT", "Continue the same log, given its newest checkpoint."),
    ] = None,
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Restore a backup into an empty data folder or database.

    Give --new-log if the arena may have signed anything since the backup. Give --same-log only if
    it was stopped before the backup and has not run since.
    """
    from arena.inputs.data_folder import DataFolder
    from arena.inputs.files import gather_evidence
    from arena.store.backup import restore as restore_from

    if new_log == bool(same_log):
        raise InputError(_CHOOSE)
    latest = gather_evidence(checkpoint=same_log, data=data).checkpoints if same_log else None
    # No spinner is shown, since it would hide a prompt for the passphrase.
    copied = restore_from(path, DataFolder(data), database, latest)
    if as_json:
        print_json(copied._asdict())
        return
    say(f"The arena is as it was at {copied.made_at}. Revoke again any token revoked since.")
    if new_log:
        say(f"Its log is now {copied.log}, which monitors will notice, so tell their owners.")
        say(f"Matches that were then in play, and that it records as lost: {len(copied.lost)}.")


def move(
    to: Annotated[str, typer.Argument(metavar="URL", help="An empty database, postgresql://...")],
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Move an arena to another database, with its log and its matches in play."""
    from arena.store.moving import move as move_to
    from arena.store.moving import place_of

    folder = _existing_folder(data)
    folder.arena_key()  # asks for any passphrase before the spinner starts
    with working("moving"):
        origin, size = move_to(folder, database, to)
    if as_json:
        print_json({"log": origin, "size": size})
        return
    say(f"The arena is in {place_of(to)}, at log size {size:,}. The old database is sealed.")
    say("Start its servers" + (" with the new --database." if database else "."))


def adopt(
    moved: Annotated[bool, flag("--moved", "Replace the original, which is gone.")] = False,
    new_log: NewLog = False,
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Allow a copy of a data folder or database to sign matches.

    A copy refuses to sign, because two copies would fork the log. Give --moved if the original is
    gone for good, and otherwise --new-log.
    """
    from arena.store.adoption import give_new_log, replace_original

    if moved == new_log:
        raise InputError("give --moved if the original is gone for good, and otherwise --new-log")
    folder = _existing_folder(data)
    if moved:
        replace_original(folder, database)
        if as_json:
            print_json({"data": str(folder.path)})
        else:
            say(f"The arena goes on in {folder.path}. Never run its original again.")
        return
    with existing_store(data, database) as store:
        origin, lost = give_new_log(folder, store)
    if as_json:
        print_json({"log": origin, "lost": lost})
        return
    say(f"This copy's log is now {origin}.")
    say(f"Matches that were in play, and that it records as lost: {len(lost)}.")
