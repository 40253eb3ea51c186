import asyncio
from typing import Annotated

import typer

from arena.cli import options
from arena.cli.serve import arena_in
from arena.core.errors import InputError


def mcp(
    server: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Bridge to this arena, signing moves with your key."),
    ] = None,
    token: options.Token = None,
    data: options.Data = None,
    database: options.Database = None,
    published: options.Published = None,
    own: options.Own = None,
) -> None:
    """Serve MCP to one host over standard input and output: an arena of your own, or a bridge."""
    from arena.client.connection import base_url
    from arena.server.bridge import Bridge
    from arena.server.listener import serve_stdio
    from arena.server.mcp_face import mcp_server
    from arena.store.folder import DataFolder

    async def run() -> None:
        if server:
            await serve_stdio(await Bridge(base_url(server), token, DataFolder(data)).server())
            return
        with arena_in(data, database, published, own) as operations:
            async with operations.service.hall.running():
                await serve_stdio(mcp_server(operations))

    if server and (database or published or own):
        raise InputError("with --server, the remote arena chooses its store and mechanisms")
    asyncio.run(run())
