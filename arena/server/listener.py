"""Running the app on a socket, or MCP alone on standard input and output."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable

import uvicorn
from mcp.server.stdio import stdio_server

from arena.core.errors import InputError, quoted
from arena.server.app import create_app
from arena.server.mcp_face import mcp_server
from arena.server.operations import Operations

_STOP_WITHIN_S = 5


def listen(host: str, port: int) -> socket.socket:
    """A bound socket. Only loopback is allowed, since no caller has to prove who it is."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        address = None
    if address is None or not address.is_loopback:
        raise InputError(
            f"{quoted(host)} is not a loopback address, and this arena has no tokens to keep "
            "strangers out; use 127.0.0.1"
        )
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    # asyncio switches Nagle's delay off only on sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((str(address), port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
    return listener


class ArenaServer(uvicorn.Server):
    def __init__(
        self,
        operations: Operations,
        listener: socket.socket,
        public_url: str | None = None,
        on_ready: Callable[[str], object] = lambda url: None,
    ) -> None:
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self._hall, self._listener, self._on_ready = operations.service.hall, listener, on_ready
        config = uvicorn.Config(
            create_app(operations, self.url, public_url),
            log_config=None,
            access_log=False,  # a task's path holds its seat's token
            lifespan="on",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_STOP_WITHIN_S,
        )
        super().__init__(config)

    async def run_until_stopped(self) -> None:
        await self.serve([self._listener])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_ready(self.url)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._hall.release_waiters()
        await super().shutdown(sockets)


def serve_stdio(operations: Operations) -> None:
    async def run() -> None:
        server = mcp_server(operations)
        async with operations.service.hall.running(), stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())
