"""Formats the errors for requests that are refused before they reach the MCP or A2A SDK."""

from collections.abc import Mapping

from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REST_PATH = "/a2a/rest"

_PARSE_ERROR, _CONTENT_TYPE_NOT_SUPPORTED = -32700, -32005
_STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def is_rest(path: str) -> bool:
    return path == REST_PATH or path.startswith(f"{REST_PATH}/")


def rest_error(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """An error of A2A's HTTP+JSON binding, which is a `google.rpc.Status`."""
    name = _STATUS_NAMES.get(status, "INVALID_ARGUMENT" if status < 500 else "INTERNAL")
    error = {"code": status, "status": name, "message": message}
    return JSONResponse({"error": error}, status, headers)


def unreadable_body(request: Request, cause: str) -> JSONResponse:
    """The answer to a request whose body is not JSON that the arena takes."""
    path, media_type = request.scope["path"], request.headers.get("content-type", "json")
    is_other_type = path.startswith("/a2a") and "json" not in media_type.lower()
    status, message = (415, "send application/json") if is_other_type else (400, cause)
    if is_rest(path):
        return rest_error(status, message)
    code = _CONTENT_TYPE_NOT_SUPPORTED if is_other_type else _PARSE_ERROR
    error = {"code": code, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status)


class BodyLimitMiddleware:
    """Starlette's limit on a request's size, whose plain refusal becomes a REST error for REST."""

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self._app, self._most_bytes = RequestBodyLimitMiddleware(app, most_bytes), most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not is_rest(scope.get("path", "")):
            await self._app(scope, receive, send)
            return
        is_refused = False

        async def unless_refused(message: Message) -> None:
            nonlocal is_refused
            is_refused = is_refused or message.get("status") == 413
            if not is_refused:
                await send(message)

        await self._app(scope, receive, unless_refused)
        if is_refused:
            cause = f"a request has at most {self._most_bytes:,} bytes"
            await rest_error(413, cause)(scope, receive, send)
