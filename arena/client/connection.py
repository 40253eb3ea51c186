"""Calling an arena's operations over MCP or A2A, through the official SDKs."""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Literal
from urllib.parse import urlsplit

import httpx

from arena.core.data import Json, JsonObject
from arena.core.errors import ArenaError, InputError, quoted

Protocol = Literal["a2a", "mcp"]
Call = Callable[[str, JsonObject], Awaitable[JsonObject]]

_READ_TIMEOUT_S = 60
_ARENA_PATHS = ("/mcp", "/a2a", "/.well-known/agent-card.json")
_TRANSPORT_LIBRARIES = {"a2a", "anyio", "httpcore", "httpcore2", "httpx", "httpx2", "mcp"}


class Refused(InputError):
    """The arena understood the call, and said no."""


class ConnectionLost(ArenaError):
    """The call may or may not have arrived. Sending it again is safe."""


def base_url(url: str, endings: Sequence[str] = _ARENA_PATHS) -> str:
    """A server's address, from any address that it publishes."""
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise InputError(f"{quoted(url)} is not an address such as http://127.0.0.1:8000")
    url = url.rstrip("/")
    for ending in endings:
        url = url.removesuffix(ending)
    return url


def _answer(data: JsonObject) -> JsonObject:
    if "error" in data:
        raise (ConnectionLost if data.get("retryable") else Refused)(data["error"])
    return data


def whole_numbers(data: Json) -> Json:
    """A2A delivers every number as a float."""
    if isinstance(data, dict):
        return {key: whole_numbers(value) for key, value in data.items()}
    if isinstance(data, list):
        return [whole_numbers(value) for value in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data


@asynccontextmanager
async def _over_mcp(url: str) -> AsyncIterator[Call]:
    from mcp import Client

    async with Client(f"{url}/mcp", read_timeout_seconds=_READ_TIMEOUT_S) as client:

        async def call(operation: str, arguments: JsonObject) -> JsonObject:
            result = await client.call_tool(operation, arguments)
            return _answer(result.structured_content or {"error": f"{url} is not an arena"})

        yield call


@asynccontextmanager
async def _over_a2a(url: str) -> AsyncIterator[Call]:
    from a2a.client import ClientConfig, create_client
    from a2a.helpers import get_data_parts, new_data_message
    from a2a.types import Role, SendMessageRequest

    async with httpx.AsyncClient(timeout=_READ_TIMEOUT_S) as http:
        config = ClientConfig(streaming=False, polling=True, httpx_client=http)
        client = await create_client(url, config)

        async def call(operation: str, arguments: JsonObject) -> JsonObject:
            message = new_data_message({"op": operation, **arguments}, role=Role.ROLE_USER)
            message.message_id = arguments.get("request_id") or uuid.uuid4().hex
            (reply,) = [r async for r in client.send_message(SendMessageRequest(message=message))]
            answer = reply.task.status.message if reply.HasField("task") else reply.message
            # A seat's task puts the turn first, and the answer to the call last.
            parts = get_data_parts(answer.parts) or [{"error": f"{url} is not an arena"}]
            return _answer(whole_numbers(parts[-1]))

        yield call


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error


@asynccontextmanager
async def connect(url: str, protocol: Protocol) -> AsyncIterator[Call]:
    """Whatever goes wrong in either SDK's transport comes out as ConnectionLost."""
    if protocol not in ("a2a", "mcp"):
        raise InputError(f"the protocol is a2a or mcp, not {quoted(protocol)}")
    try:
        async with (_over_mcp if protocol == "mcp" else _over_a2a)(url) as call:
            yield call
    except Exception as error:
        first = next(_leaves(error))
        if type(first).__module__.partition(".")[0] in _TRANSPORT_LIBRARIES:
            cause = str(first).strip().partition("\n")[0] or type(first).__name__
            raise ConnectionLost(f"no arena answers at {url}: {cause}") from None
        raise first from None
