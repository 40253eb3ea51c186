"""The routes that a monitor reads: the arena's key, its log, its metrics and its health."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from arena.server.visibility import Claims, NoSuchMatch
from arena.server.web.site import HEADERS, Site, whole_number
from arena.store import monitor_queries


def routes(site: Site) -> list[BaseRoute]:
    store = site.store

    async def public_key(request: Request) -> Response:
        return PlainTextResponse(store.key.public.pem, headers=HEADERS)

    async def checkpoint(request: Request) -> Response:
        return PlainTextResponse(await asyncio.to_thread(store.checkpoint), headers=HEADERS)

    async def consistency(request: Request) -> Response:
        sizes = whole_number(request, "old"), whole_number(request, "new")
        return JSONResponse(await asyncio.to_thread(store.consistency, *sizes))

    async def leaves(request: Request) -> Response:
        span = whole_number(request, "start"), whole_number(request, "count")
        return JSONResponse(await asyncio.to_thread(monitor_queries.leaves, store, *span))

    async def progress(request: Request) -> Response:
        match_id = request.path_params["match_id"]
        viewer = await site.access.find_record(match_id, site.caller(request), Claims())
        if not viewer.is_public:  # its length counts the moves, which not even a seat may know
            raise NoSuchMatch(match_id)
        answer = await asyncio.to_thread(monitor_queries.progress_of, store, viewer.stored)
        return JSONResponse(answer, headers=HEADERS)

    async def metrics(request: Request) -> Response:
        allowed = site.policy.metrics_for(request.state.account)
        if allowed is None:
            cause = "send a token with the role metrics or organiser"
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        report = await asyncio.to_thread(site.operations.metrics.report, allowed == "all")
        return Response(report, media_type="text/plain; version=0.0.4")

    async def health(request: Request) -> Response:
        await site.operations.service.manager.replica.check_health()
        return JSONResponse({"status": "ok"})

    return [
        Route("/arena.pub", public_key),
        Route("/checkpoint", checkpoint),
        Route("/consistency", consistency),
        site.metered_route("/leaves", leaves),
        site.metered_route("/progress/{match_id}", progress),
        Route("/metrics", metrics),
        Route("/healthz", health),
    ]
