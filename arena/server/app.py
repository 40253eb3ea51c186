"""One Starlette app with every face on it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Route

from arena.core.errors import ArenaError
from arena.server.a2a_card import signed_card
from arena.server.a2a_face import ArenaHandler
from arena.server.a2a_plumbing import a2a_routes
from arena.server.gate import Door, Gate
from arena.server.mcp_face import mcp_server
from arena.server.operations import Operations
from arena.server.web import api, assets, catalogue, leaderboards, lobby, log, match, opening, seat
from arena.server.web.site import Site

_PAGES = (api, assets, catalogue, leaderboards, lobby, log, match, opening, seat)


def create_app(operations: Operations, urls: list[str], needs_token: bool = False) -> Starlette:
    """The last of `urls` is the one published."""
    # With no sessions, MCP loses nothing in a restart.
    sessions = StreamableHTTPSessionManager(
        app=mcp_server(operations), json_response=True, stateless=True
    )
    mcp = StreamableHTTPASGIApp(sessions)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with operations.service.hall.running(), sessions.run(), site.running():
            await operations.envoys.resume()
            yield

    published = urls[-1]
    credentials = operations.service.credentials
    door = Door(urls, credentials.account, needs_token, operations.limits, credentials.has_seen)
    site = Site(operations, published, needs_token)
    return Starlette(
        routes=[
            Route("/mcp", mcp),
            Route("/mcp/", mcp),
            *a2a_routes(ArenaHandler(operations), signed_card(operations, published, needs_token)),
            *(route for page in _PAGES for route in page.routes(site)),
        ],
        middleware=[Middleware(Gate, door)],
        exception_handlers={ArenaError: site.error_page, HTTPException: site.error_page},
        lifespan=lifespan,
        max_body_size=operations.limits.request_bytes,
    )
