"""The matches of this arena, newest first."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from arena.server.web.site import Site, whole_number


def routes(site: Site) -> list[BaseRoute]:
    async def lobby(request: Request) -> Response:
        cursor = whole_number(request, "cursor") if "cursor" in request.query_params else None
        listed = await site.ask("list_matches", {"cursor": cursor, "limit": 50})
        return site.page("lobby.html", **listed, mechanisms=site.operations.mechanisms)

    return [Route("/", lobby)]
