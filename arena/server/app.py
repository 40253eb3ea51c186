"""Builds the Starlette app that serves MCP, A2A and the pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from arena.core.errors import ArenaError
from arena.server.a2a.card import signed_card
from arena.server.a2a.handler import ArenaHandler
from arena.server.a2a.routes import a2a_routes
from arena.server.http.access import AccessConfig, AccessMiddleware
from arena.server.http.oauth import Issuer, ResourceServer
from arena.server.http.rest_errors import BodyLimitMiddleware
from arena.server.mcp.server import McpEndpoints
from arena.server.operations.dispatch import Operations
from arena.server.visibility import Policy
from arena.server.web import (
    api,
    assets,
    catalogue,
    leaderboards,
    lobby,
    log,
    match,
    opening,
    seat,
    sign_in,
)
from arena.server.web.site import Site

_PAGES = (api, assets, lobby, log, match, opening, seat, sign_in)
_FOR_READERS = (catalogue, leaderboards)


def create_app(
    operations: Operations,
    urls: list[str],
    needs_token: bool = False,
    issuer: Issuer | None = None,
    is_public: bool = False,
) -> Starlette:
    """Return the server's app. `urls` are its addresses, and the last is the one published."""
    operations.service.access.policy = Policy(needs_token, is_public)
    mcp = McpEndpoints(operations)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with operations.service.manager.running(), mcp.running(), site.running():
            await operations.outbound.resume()
            operations.webhooks.start()
            async with operations.service.collector.running():
                yield

    published = operations.url = urls[-1]
    own, database = operations.service.credentials, operations.service.store.database
    oauth = ResourceServer(issuer, published, own, database) if issuer else None
    credentials, site = oauth or own, Site(operations, published)
    site.account_of = credentials.account
    config = AccessConfig(
        urls,
        site.account_of,
        needs_token,
        operations.limits,
        credentials.has_seen,
        site.sessions.token_in,
        oauth.challenge if oauth else None,
    )
    return Starlette(
        routes=[
            *mcp.routes,
            *(oauth.routes if oauth else ()),
            *a2a_routes(ArenaHandler(operations), signed_card(operations, published, needs_token)),
            *(route for page in _PAGES for route in page.routes(site)),
            *(site.for_readers(route) for page in _FOR_READERS for route in page.routes(site)),
        ],
        middleware=[
            Middleware(BodyLimitMiddleware, operations.limits.request_bytes),
            Middleware(AccessMiddleware, config),
        ],
        exception_handlers={ArenaError: site.error_page, HTTPException: site.error_page},
        lifespan=lifespan,
    )
