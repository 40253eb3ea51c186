"""What a monitor reads: the arena's key, its log, and whether it is up."""

import asyncio

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from arena.server.web.site import Site, whole_number


def routes(site: Site) -> list[BaseRoute]:
    store = site.store

    async def public_key(request: Request) -> Response:
        return PlainTextResponse(store.key.public.pem)

    async def checkpoint(request: Request) -> Response:
        return PlainTextResponse(await asyncio.to_thread(store.checkpoint))

    async def consistency(request: Request) -> Response:
        sizes = whole_number(request, "old"), whole_number(request, "new")
        return JSONResponse(await asyncio.to_thread(store.consistency, *sizes))

    async def health(request: Request) -> Response:
        await asyncio.to_thread(store.page, limit=1)
        return JSONResponse({"status": "ok"})

    return [
        Route("/arena.pub", public_key),
        Route("/checkpoint", checkpoint),
        Route("/consistency", consistency),
        Route("/healthz", health),
    ]
