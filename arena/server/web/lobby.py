"""The page that lists this arena's matches, and the page that says how to connect an agent."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from arena.server.web.site import Site, cursor_in

PAGE = 25


def routes(site: Site) -> list[BaseRoute]:
    mechanisms = site.operations.mechanisms

    async def lobby(request: Request) -> Response:
        asked = request.query_params
        filters = {name: asked[name] for name in ("status", "mechanism") if asked.get(name)}
        cursor = cursor_in(request)
        wanted = {**filters, "cursor": cursor, "limit": PAGE}
        listed = await site.operations.call("list_matches", wanted, site.caller(request))
        return site.page(
            "lobby.html", **listed, filters=filters, cursor=cursor, mechanisms=mechanisms
        )

    async def connect(request: Request) -> Response:
        return site.page(
            "connect.html", example=mechanisms[site.example], key=site.store.key.public
        )

    return [site.for_readers(site.metered_route("/", lobby)), Route("/connect", connect)]
