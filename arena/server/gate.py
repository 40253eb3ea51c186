"""What every request passes before either SDK sees it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from typing import NamedTuple
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.core.data import Json, read_json
from arena.core.errors import InputError, Unavailable
from arena.core.files import read_text
from arena.server.allowances import Throttle
from arena.server.limits import OWN_MACHINE, Limits, OverLimit
from arena.store.tokens import Account

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_PARSE_ERROR = -32700


def _check_extent(body: Json, limits: Limits) -> None:
    level, count = [body], 0
    for _ in range(limits.request_nesting + 1):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
        count += len(level)
        if count > limits.request_values:
            raise InputError(f"a request holds at most {limits.request_values} values")
        if not level:
            return
    raise InputError(f"a request is nested at most {limits.request_nesting} deep")


def _caller_of(request: Request) -> str:
    """One household has a whole IPv6 /64, so that counts as one address."""
    if account := request.state.account:
        return f"account {account.id}"
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        if ":" in host and not IPv6Address(host).ipv4_mapped:
            return str(IPv6Network((host, 64), strict=False))
    return host


def _refuse_other_pages(request: Request) -> Response | None:
    """Any port of loopback is an allowed Origin, but a page served from another may not act."""
    sender = request.headers.get("sec-fetch-site")
    if request.method in ("GET", "HEAD") or sender not in ("same-site", "cross-site"):
        return None
    return JSONResponse({"error": "another site's page may not call this arena"}, 403)


class Door(NamedTuple):
    """Who may come in, and by which addresses."""

    urls: list[str]
    account_of: Callable[[str], Awaitable[Account | None]]
    needs_token: bool
    limits: Limits = OWN_MACHINE


class Gate:
    """Refuses a foreign Host or Origin, a missing token, greed, and ambiguous or costly JSON.

    The size of a body is capped outside this, before any of it is parsed.
    """

    def __init__(self, app: ASGIApp, door: Door) -> None:
        self._app, self._door, self._throttle = app, door, Throttle(door.limits)
        given = [urlsplit(url) for url in door.urls]
        hosts = [pattern for name in _LOOPBACK_NAMES for pattern in (name, f"{name}:*")]
        self._origins = TransportSecurityMiddleware(
            TransportSecuritySettings(
                allowed_hosts=[*hosts, *(url.netloc for url in given)],
                allowed_origins=[
                    *(f"http://{host}" for host in hosts),
                    *(f"{url.scheme}://{url.netloc}" for url in given),
                ],
            )
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        refusal = await self._origins.validate_request(request) or _refuse_other_pages(request)
        if refusal := refusal or await self._admit(request):
            await refusal(scope, receive, send)
            return
        with self._throttle.holding(_caller_of(request)):
            await self._pass_on(request, receive, send)

    async def _pass_on(self, request: Request, receive: Receive, send: Send) -> None:
        try:
            refusal = await self._vet(request)
        except ClientDisconnect:
            return
        unread: list[Message] = []
        if refusal is None:
            unread.append({"type": "http.request", "body": await request.body()})

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (refusal or self._app)(request.scope, replay, send)

    async def _admit(self, request: Request) -> Response | None:
        """The card, the key and the pages are open to all, since they hold only what is public."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_shown = scheme.lower() == "bearer"
        try:
            account = await self._door.account_of(token.strip()) if is_shown else None
        except Unavailable as error:
            return JSONResponse({"error": str(error), "retryable": True}, 503)
        request.state.account = account
        try:
            self._throttle.admit(_caller_of(request))
        except OverLimit as error:
            answer = {"error": str(error), "retryable": True, "retry_after_s": error.retry_after_s}
            return JSONResponse(answer, 429, {"Retry-After": str(error.retry_after_s)})
        is_guarded = self._door.needs_token and request.scope["path"].startswith(("/mcp", "/a2a"))
        if account or not is_guarded:
            return None
        refusal = {"error": "send a valid token as `Authorization: Bearer TOKEN`"}
        return JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})

    async def _vet(self, request: Request) -> Response | None:
        body = await request.body()
        try:
            parsed = read_json(read_text(body)) if body else None
            limits, brackets = self._door.limits, body.count(b"{") + body.count(b"[")
            if len(body) > limits.request_values or brackets > limits.request_nesting:
                _check_extent(parsed, limits)
            method = parsed.get("method") if isinstance(parsed, dict) else None
            request.state.rpc_method = str(method)
        except InputError as error:
            fault = {"code": _PARSE_ERROR, "message": str(error)}
            return JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, 400)
        return None
