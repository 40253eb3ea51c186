import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import options
from arena.cli.output import print_json, say, styled

if TYPE_CHECKING:
    from arena.server.operations import Operations


@contextmanager
def arena_in(
    data: Path | None,
    database: str | None = None,
    published: Sequence[str] | None = None,
    own: Sequence[str] | None = None,
) -> Iterator["Operations"]:
    """The operations of the arena that lives in a data folder."""
    from arena.core.catalog import mechanism_names
    from arena.server.operations import Operations
    from arena.store.folder import DataFolder
    from arena.store.store import Store

    specs = [spec.strip() for listed in published or () for spec in listed.split(",")]
    with Store(DataFolder(data), database) as store:
        yield Operations(store, [*(specs or mechanism_names()), *(own or ())])


def serve(
    host: Annotated[str, typer.Option(help="A loopback address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    data: options.Data = None,
    database: options.Database = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address that callers use, if another.")
    ] = None,
    published: options.Published = None,
    own: options.Own = None,
    as_json: options.AsJson = False,
) -> None:
    """Run an arena: MCP at /mcp, an A2A card, and pages. A restart resumes every match."""
    from arena.client.connection import base_url
    from arena.server.listener import ArenaServer, listen

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url, "mcp": f"{url}/mcp", "key": key.text})
            return
        say(styled(f"The arena is at {url}", "bold"), f"(key {key.fingerprint}). Ctrl-C stops it.")
        say(f"  MCP   {url}/mcp")
        say(f"  A2A   {url}/.well-known/agent-card.json")
        say(f"  Try   arena open {url} second_price --seat open --seat truthful")
        say(f"        arena join {url} --agent shader")

    public_url = public_url and base_url(public_url)
    with listen(host, port) as listener, arena_in(data, database, published, own) as operations:
        key = operations.service.store.key.public
        with suppress(KeyboardInterrupt):
            asyncio.run(ArenaServer(operations, listener, public_url, announce).run_until_stopped())
