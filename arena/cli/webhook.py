"""The `arena webhook` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.backup import existing_store
from arena.cli.help import Command, Group
from arena.cli.options import value
from arena.cli.output import complain, print_json, say, show_table
from arena.core.errors import InputError

if TYPE_CHECKING:
    from arena.store.store import Store
    from arena.store.webhooks import Webhook

app = typer.Typer(cls=Group, no_args_is_help=True, help="Tell other systems when a match ends.")

Id = Annotated[str, typer.Argument(metavar="ID", help="The id that `arena webhook list` shows.")]

_LONGEST_URL = 2000


def _checked(written: str) -> str:
    """Check a receiver's URL. No error repeats it, since it may hold a secret."""
    import httpx

    from arena.client.outbound.a2a_agent import is_only_local

    if len(written) > _LONGEST_URL:
        raise InputError(f"a webhook's URL has at most {_LONGEST_URL:,} characters")
    try:
        url = httpx.URL(written.strip())
        is_secure = url.scheme == "https" or (url.scheme == "http" and is_only_local(url.host))
        is_usable = is_secure and url.host and 0 < (443 if url.port is None else url.port) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        is_usable = False
    if not is_usable:
        raise InputError("a webhook's address must be an https URL, or http on loopback")
    return str(url)


def _account(store: "Store", which: str | None) -> str | None:
    if which is None:
        if store.tokens.issued():
            raise InputError("this arena has tokens, so say whose webhook it is with --account")
        return None
    account = store.tokens.find(which).account
    if not store.tokens.valid_accounts([account]):
        raise InputError(f"the token of account {account} is revoked or has expired")
    return account


def _state(store: "Store", webhook: "Webhook") -> str:
    if webhook.account and not store.tokens.valid_accounts([webhook.account]):
        return "no valid token"
    if webhook.is_gone:
        return "gone"
    return "active" if webhook.origin == store.origin else "paused"


@app.command(cls=Command)
def add(
    url: Annotated[str, typer.Argument(help="The https address that messages are posted to.")],
    account: Annotated[
        str | None, value("NAME", "Tell it of the matches that this token's account may see.")
    ] = None,
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a webhook, and print the secret with which its receiver checks each message."""
    from arena.store.webhooks import Webhooks

    with existing_store(data, database) as store:
        webhooks = Webhooks(store)
        added = webhooks.add(_checked(url), _account(store, account))
        secret = webhooks.written_secret(added)
    if as_json:
        print_json({"id": added.id, "account": added.account, "secret": secret})
        return
    heard = f"the matches that {added.account} may list" if added.account else "public matches only"
    complain(f"webhook {added.id} hears of {heard}. This is the only time that its secret is shown")
    print(secret)


@app.command("list", cls=Command)
def list_(
    data: options.Data = None, database: options.Database = None, as_json: options.AsJson = False
) -> None:
    """List the webhooks, and how many messages each has not received."""
    from arena.store.webhooks import Webhooks

    with existing_store(data, database) as store:
        webhooks = Webhooks(store)
        rows = [
            (w.id, w.url, w.account, _state(store, w), *webhooks.backlog(w), w.last_failure)
            for w in webhooks.all()
        ]
    names = ("id", "url", "account", "state", "waiting", "given_up", "last_failure")
    if as_json:
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    elif rows:
        show_table([name.replace("_", " ") for name in names], rows)
    else:
        say("There are no webhooks; `arena webhook add` makes one.")


@app.command(cls=Command)
def retry(
    which: Id,
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Send again every message that a webhook has not received, and restart it if it stopped."""
    from arena.store.webhooks import Webhooks

    with existing_store(data, database) as store:
        webhooks = Webhooks(store)
        webhook = webhooks.find(which)
        if webhook.account:
            _account(store, webhook.account)
        waiting = webhooks.retry(webhook)
    if as_json:
        print_json({"id": which, "waiting": waiting})
    else:
        say(f"Webhook {which} is active. Messages that a running server will send now: {waiting}.")


@app.command(cls=Command)
def remove(
    which: Id,
    data: options.Data = None,
    database: options.Database = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove a webhook, with any messages that it has not received."""
    from arena.store.webhooks import Webhooks

    with existing_store(data, database) as store:
        webhooks = Webhooks(store)
        webhooks.remove(webhooks.find(which))
    if as_json:
        print_json({"id": which})
    else:
        say(f"Webhook {which} is removed.")
