"""One Starlette app with every face on it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from a2a.server.context import ServerCallContext
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.routes.common import DefaultServerCallContextBuilder
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.routing import BaseRoute, Route

from arena.core.errors import ArenaError
from arena.server.a2a_card import REST_PATH, RPC_PATH, signed_card
from arena.server.a2a_face import ArenaHandler
from arena.server.gate import MAX_BODY_BYTES, Gate
from arena.server.mcp_face import mcp_server
from arena.server.operations import Operations
from arena.server.pages import page_routes, refusal_page


class _VersionFromMethod(DefaultServerCallContextBuilder):
    """The SDK takes a missing A2A-Version to mean 0.3, even with a method that only 1.0 has."""

    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state["headers"].setdefault("a2a-version", "1.0")
        return context


def _a2a_routes(operations: Operations, url: str) -> list[BaseRoute]:
    handler, contexts = ArenaHandler(operations), _VersionFromMethod()
    rest = create_rest_routes(handler, contexts, path_prefix=REST_PATH)
    return [
        *create_agent_card_routes(signed_card(operations, url)),
        *create_jsonrpc_routes(handler, RPC_PATH, contexts),
        *create_jsonrpc_routes(handler, f"{RPC_PATH}/", contexts),
        # The SDK adds a mount for tenants, which would swallow every other path.
        *(route for route in rest if isinstance(route, Route)),
    ]


def create_app(operations: Operations, url: str, public_url: str | None = None) -> Starlette:
    # With no sessions, MCP loses nothing in a restart.
    sessions = StreamableHTTPSessionManager(
        app=mcp_server(operations), json_response=True, stateless=True
    )
    mcp = StreamableHTTPASGIApp(sessions)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with operations.service.hall.running(), sessions.run():
            yield

    published = public_url or url
    return Starlette(
        routes=[
            Route("/mcp", mcp),
            Route("/mcp/", mcp),
            *_a2a_routes(operations, published),
            *page_routes(operations, published),
        ],
        middleware=[Middleware(Gate, urls=[url, published])],
        exception_handlers={ArenaError: refusal_page},
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
    )
