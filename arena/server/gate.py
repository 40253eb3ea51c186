"""What every request passes before either SDK sees it."""

from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.core.data import Json, read_json
from arena.core.errors import InputError
from arena.core.files import read_text

MAX_BODY_BYTES = 2**20
# Protobuf takes about 12 microseconds for each value, and fails on deep nesting.
MAX_VALUES = 20_000
MAX_NESTING = 20

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_PARSE_ERROR = -32700


def _check_extent(body: Json) -> None:
    level, count = [body], 0
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
        count += len(level)
        if count > MAX_VALUES:
            raise InputError(f"a request holds at most {MAX_VALUES} values")
        if not level:
            return
    raise InputError(f"a request is nested at most {MAX_NESTING} deep")


class Gate:
    """Refuses a foreign Host or Origin, and JSON that is ambiguous or costly.

    The size of a body is capped outside this, before any of it is parsed.
    """

    def __init__(self, app: ASGIApp, urls: list[str]) -> None:
        self._app = app
        given = [urlsplit(url) for url in urls]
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
        try:
            refusal = await self._origins.validate_request(request) or await self._vet(request)
        except ClientDisconnect:
            return
        unread: list[Message] = []
        if refusal is None:
            unread.append({"type": "http.request", "body": await request.body()})

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (refusal or self._app)(scope, replay, send)

    @staticmethod
    async def _vet(request: Request) -> Response | None:
        body = await request.body()
        try:
            parsed = read_json(read_text(body)) if body else None
            _check_extent(parsed)
            method = parsed.get("method") if isinstance(parsed, dict) else None
            request.state.rpc_method, request.state.account = str(method), None
        except InputError as error:
            fault = {"code": _PARSE_ERROR, "message": str(error)}
            return JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, 400)
        return None
