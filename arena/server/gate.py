"""What every request passes before either SDK sees it."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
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
from arena.server.allowances import Payer, Throttle
from arena.server.limits import OWN_MACHINE, Limits, OverLimit, as_answer, retry_header
from arena.store.tokens import Account

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_PARSE_ERROR = -32700
# In requests. A browser asks for dozens of files at once, and never again for one that is refused.
_COST_OF_A_FILE = 0.1
_BYTES_A_REQUEST, _VALUES_A_REQUEST = 10_000, 200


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


def _address_of(request: Request) -> str:
    """One household has a whole IPv6 /64, so that counts as one address."""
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
    has_seen: Callable[[str], bool] = lambda token: False
    """Whether a token was valid when it was last looked up."""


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
        with ExitStack() as under_way:
            try:
                refusal = (
                    await self._origins.validate_request(request)
                    or _refuse_other_pages(request)
                    or await self._admit(request, under_way)
                    or await self._vet(request)
                )
            except ClientDisconnect:
                return
            except Unavailable as error:
                status = 429 if isinstance(error, OverLimit) else 503
                refusal = JSONResponse(as_answer(error), status, retry_header(error))
            if refusal:
                await refusal(scope, receive, send)
            else:
                await self._pass_on(request, receive, send)

    async def _pass_on(self, request: Request, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(request.scope, replay, send)

    async def _account(self, request: Request) -> Account | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if self._door.has_seen(token := token.strip()):
            return await self._door.account_of(token)
        # Looking a token up costs a query, which its address pays for until the token is known.
        with self._throttle.admitting(Payer(_address_of(request), is_visitor=False), 1):
            return await self._door.account_of(token)

    async def _admit(self, request: Request, under_way: ExitStack) -> Response | None:
        """The card, the key and the pages are open to all, since they hold only what is public."""
        account, path = await self._account(request), request.scope["path"]
        name = f"account {account.id}" if account else _address_of(request)
        payer = Payer(name, is_visitor=self._door.needs_token and not account)
        request.state.account, request.state.payer = account, payer
        requests = _COST_OF_A_FILE if path.startswith("/static/") else 1
        under_way.enter_context(self._throttle.admitting(payer, requests))
        if not (payer.is_visitor and path.startswith(("/mcp", "/a2a"))):
            return None
        refusal = {"error": "send a valid token as `Authorization: Bearer TOKEN`"}
        return JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})

    async def _vet(self, request: Request) -> Response | None:
        body = await request.body()
        if extra := len(body) // _BYTES_A_REQUEST + body.count(b",") // _VALUES_A_REQUEST:
            # Its own admission does not refuse it, but large bodies that came with it do.
            self._throttle.charge(request.state.payer, extra, leeway_s=1)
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
