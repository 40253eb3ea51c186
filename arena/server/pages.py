"""What a browser or a plain HTTP client can read. It is only ever what a spectator may see."""

import asyncio

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.server.callers import Caller
from arena.server.operations import Operations

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-Content-Type-Options": "nosniff",
}
_TEMPLATES = Environment(
    loader=PackageLoader("arena.server"), autoescape=True, undefined=StrictUndefined
)


def _number(request: Request, name: str) -> int:
    written = request.query_params.get(name, "")
    if not (written.isascii() and written.isdigit() and len(written) < 16):
        raise InputError(f"{name} must be a whole number")
    return int(written)


async def refusal_page(request: Request, error: Exception) -> Response:
    status = 503
    if isinstance(error, InputError):
        status = 404 if "match_id" in request.path_params else 400
    return PlainTextResponse(str(error), status, _HEADERS)


def page_routes(operations: Operations, url: str) -> list[Route]:
    store = operations.service.store

    async def ask(operation: str, arguments: JsonObject) -> JsonObject:
        return await operations.call(operation, arguments, Caller("mcp"))

    def page(template: str, **context: object) -> Response:
        html = _TEMPLATES.get_template(template).render(url=url, **context)
        return HTMLResponse(html, headers=_HEADERS)

    async def lobby(request: Request) -> Response:
        cursor = _number(request, "cursor") if "cursor" in request.query_params else None
        listed = await ask("list_matches", {"cursor": cursor, "limit": 50})
        return page("lobby.html", **listed, mechanisms=operations.mechanisms)

    async def match(request: Request) -> Response:
        described = await ask("get_match", request.path_params)
        result = await ask("get_result", request.path_params)
        return page("match.html", match=result, rules=described["rules"])

    async def transcript(request: Request) -> Response:
        text = (await ask("get_result", request.path_params))["transcript"]
        if text is None:
            raise InputError("the match is not over, so it has no transcript yet")
        return PlainTextResponse(text, headers=_HEADERS)

    async def public_key(request: Request) -> Response:
        return PlainTextResponse(store.key.public.pem)

    async def checkpoint(request: Request) -> Response:
        return PlainTextResponse(await asyncio.to_thread(store.checkpoint))

    async def consistency(request: Request) -> Response:
        sizes = _number(request, "old"), _number(request, "new")
        return JSONResponse(await asyncio.to_thread(store.consistency, *sizes))

    async def health(request: Request) -> Response:
        await asyncio.to_thread(store.page, limit=1)
        return JSONResponse({"status": "ok"})

    return [
        Route("/", lobby),
        Route("/matches/{match_id}", match),
        Route("/matches/{match_id}/transcript.jsonl", transcript),
        Route("/arena.pub", public_key),
        Route("/checkpoint", checkpoint),
        Route("/consistency", consistency),
        Route("/healthz", health),
    ]
