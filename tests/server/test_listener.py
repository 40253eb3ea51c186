"""The socket and the HTTP protocol beneath the app."""

import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from arena.server.http import protocol
from arena.server.listener import Listening, Server

HEADERS = b"POST / HTTP/1.1\r\nHost: here\r\nContent-Length: 2\r\n\r\n"
DEADLINE_S = 0.2


@asynccontextmanager
async def connected(monkeypatch):
    async def answer_slowly(request):
        body = await request.body()
        await asyncio.sleep(2 * DEADLINE_S)
        return Response(body)

    monkeypatch.setattr(protocol, "REQUEST_WITHIN_S", DEADLINE_S)
    with Listening("127.0.0.1", 0) as listening:
        server = Server(Starlette(routes=[Route("/", answer_slowly, methods=["POST"])]), listening)
        reader, writer = await asyncio.open_connection(*listening.socket.getsockname())
        running = asyncio.create_task(server.run_until_stopped())
        try:
            async with asyncio.timeout(20):
                yield reader, writer
        finally:
            writer.close()
            server.should_exit = True
            await running


@pytest.mark.anyio
@pytest.mark.parametrize("sent", [b"", HEADERS[:20], HEADERS + b"x"])
async def test_a_half_sent_request_is_dropped(monkeypatch, sent):
    async with connected(monkeypatch) as (reader, writer):
        writer.write(sent)
        assert await reader.read() == b""


@pytest.mark.anyio
async def test_a_whole_request_may_wait_and_the_next_has_its_own_deadline(monkeypatch):
    async with connected(monkeypatch) as (reader, writer):
        writer.write(HEADERS + b"ok")
        assert (await reader.readuntil(b"\r\n\r\nok")).startswith(b"HTTP/1.1 200")
        writer.write(HEADERS[:20])
        assert await reader.read() == b""


def test_windows_gets_a_port_to_itself(monkeypatch):
    # Linux lacks the option, so another that it has stands in for it.
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    with Listening("127.0.0.1", 0) as listening:
        assert listening.socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert not listening.socket.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
