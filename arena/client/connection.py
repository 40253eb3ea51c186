"""Calls an arena's operations over MCP or A2A, through the official SDKs."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar
from urllib.parse import urlsplit

import httpx

from arena.core.data import Json, JsonObject
from arena.core.errors import ArenaError, InputError, quoted

if TYPE_CHECKING:
    from mcp import Client, types

logger = logging.getLogger(__name__)

T = TypeVar("T")
Protocol = Literal["a2a", "mcp"]
Call = Callable[[str, JsonObject], Awaitable[JsonObject]]

PATIENCE_S = 120

_SHORTEST_PAUSE_S = 0.25
_READ_TIMEOUT_S = 60
_ARENA_PATHS = ("/mcp", "/a2a", "/.well-known/agent-card.json")
_TRANSPORT_LIBRARIES = {"a2a", "anyio", "httpcore", "httpcore2", "httpx", "httpx2", "mcp"}


class Refused(InputError):
    """The arena understood the call and refused it. Sending it again will not help."""


class ConnectionLost(ArenaError):
    """The connection failed, so the call may not have arrived. Sending it again is safe."""

    retry_after_s = 0


class Postponed(ConnectionLost):
    """The arena answered that it cannot take the call now, and said how long to wait."""

    def __init__(self, answer: JsonObject) -> None:
        super().__init__(answer["error"])
        asked = answer.get("retry_after_s")
        self.retry_after_s = asked if isinstance(asked, int) else 0


def too_many_requests(url: str, response: httpx.Response) -> Postponed:
    """Return the error for status 429, with the wait that its Retry-After header asks for."""
    asked = response.headers.get("retry-after", "")
    seconds = int(asked) if re.fullmatch("[0-9]{1,9}", asked) else 1
    cause = f"{url} has had too many of your requests"
    return Postponed({"error": cause, "retry_after_s": seconds})


class RetryPolicy:
    """Decides when to repeat a call whose connection was lost, or that the arena postponed.

    An address that has never answered is probably wrong, so a call to it is not repeated.
    """

    def __init__(self, patience_s: float = PATIENCE_S, has_answered: bool = False) -> None:
        self._patience_s, self._has_answered = patience_s, has_answered
        self._give_up_at: float | None = None

    def answered(self) -> None:
        """Note that the arena has answered, so that the next outage gets the full `patience_s`."""
        self._has_answered, self._give_up_at = True, None

    def pause_after(self, loss: ConnectionLost) -> float:
        """Return the seconds to wait before trying again, or raise `loss` to give up."""
        now, pause_s = time.monotonic(), max(loss.retry_after_s, _SHORTEST_PAUSE_S)
        if self._give_up_at is None:
            if not (self._has_answered or isinstance(loss, Postponed)):
                raise loss
            self._give_up_at = now + self._patience_s
            logger.warning("%s; trying again for %g s", loss, self._patience_s)
        if now + pause_s > self._give_up_at:
            raise loss
        return pause_s


def base_url(url: str, endings: Sequence[str] = _ARENA_PATHS) -> str:
    """Return a server's base address, given any address that it publishes."""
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
        raise Postponed(data) if data.get("retryable") else Refused(data["error"])
    return data


def whole_numbers(data: Json) -> Json:
    """Turn whole floats back into integers, since A2A delivers every number as a float."""
    if isinstance(data, dict):
        return {key: whole_numbers(value) for key, value in data.items()}
    if isinstance(data, list):
        return [whole_numbers(value) for value in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data


def _mcp_client(url: str, token: str | None) -> "Client":
    from mcp import Client
    from mcp.client.oauth import BearerAuth

    auth = BearerAuth(token) if token else None
    return Client(f"{url}/mcp", auth=auth, read_timeout_seconds=_READ_TIMEOUT_S)


def _headers(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


@asynccontextmanager
async def _over_mcp(url: str, token: str | None) -> AsyncIterator[Call]:
    async with _mcp_client(url, token) as client:

        async def call(operation: str, arguments: JsonObject) -> JsonObject:
            result = await client.call_tool(operation, arguments)
            return _answer(result.structured_content or {"error": f"{url} is not an arena"})

        yield call


@asynccontextmanager
async def _over_a2a(url: str, token: str | None) -> AsyncIterator[Call]:
    from a2a.client import A2ACardResolver, ClientConfig, create_client
    from a2a.helpers import get_data_parts, new_data_message
    from a2a.types import Role, SendMessageRequest

    async with httpx.AsyncClient(timeout=_READ_TIMEOUT_S, headers=_headers(token)) as http:
        config = ClientConfig(streaming=False, polling=True, httpx_client=http)
        card = await A2ACardResolver(http, url).get_agent_card()
        for interface in card.supported_interfaces:  # the token goes only where the user sent it
            interface.url = url + interface.url[interface.url.rfind("/a2a") :]
        client = await create_client(card, config)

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


async def _plain_response(url: str, token: str | None) -> httpx.Response | None:
    """Learn the HTTP status by a plain request, since the MCP client does not report it."""
    with suppress(httpx.HTTPError):
        async with httpx.AsyncClient(headers=_headers(token)) as http:
            return await http.get(f"{url}/a2a")
    return None


@asynccontextmanager
async def _naming_failures(url: str, token: str | None) -> AsyncIterator[None]:
    """Turn any failure of either SDK's transport into an error that names its cause."""
    if token and not (token.isascii() and token.isprintable()):
        raise InputError("a token holds only printable ASCII")
    try:
        yield
    except Exception as error:
        first = next(_leaves(error))
        if type(first).__module__.partition(".")[0] not in _TRANSPORT_LIBRARIES:
            raise first from None
        response = await _plain_response(url, token)
        if response and response.status_code == httpx.codes.UNAUTHORIZED:
            raise InputError(f"{url} needs a valid token; give --token or ARENA_TOKEN") from None
        if response and response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise too_many_requests(url, response) from None
        cause = str(first).strip().partition("\n")[0] or type(first).__name__
        raise ConnectionLost(f"no arena answers at {url}: {cause}") from None


@asynccontextmanager
async def connect(url: str, protocol: Protocol, token: str | None = None) -> AsyncIterator[Call]:
    """Open a connection, and yield a function that calls an operation over it."""
    if protocol not in ("a2a", "mcp"):
        raise InputError(f"the protocol is a2a or mcp, not {quoted(protocol)}")
    over = _over_mcp if protocol == "mcp" else _over_a2a
    async with _naming_failures(url, token), over(url, token) as call:
        yield call


async def run_with_reconnect(
    work: Callable[[Call], Awaitable[T]],
    url: str,
    protocol: Protocol,
    token: str | None,
    policy: RetryPolicy,
) -> T:
    """Run `work` over a connection, and again over a new one for as long as `policy` says."""

    async def noting_answers(call: Call, operation: str, arguments: JsonObject) -> JsonObject:
        answer = await call(operation, arguments)
        policy.answered()
        return answer

    while True:
        try:
            async with connect(url, protocol, token) as call:
                return await work(partial(noting_answers, call))
        except ConnectionLost as loss:
            await asyncio.sleep(policy.pause_after(loss))


async def list_tools(url: str, token: str | None) -> "list[types.Tool]":
    async with _naming_failures(url, token), _mcp_client(url, token) as client:
        return (await client.list_tools()).tools
