"""One match, as a spectator may see it."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from arena.core.errors import InputError
from arena.server.web.site import HEADERS, Site


def routes(site: Site) -> list[BaseRoute]:
    async def match(request: Request) -> Response:
        described = await site.ask("get_match", request.path_params)
        result = await site.ask("get_result", request.path_params)
        return site.page("match.html", match=result, rules=described["rules"])

    async def transcript(request: Request) -> Response:
        text = (await site.ask("get_result", request.path_params))["transcript"]
        if text is None:
            raise InputError("the match is not over, so it has no transcript yet")
        return PlainTextResponse(text, headers=HEADERS)

    return [
        Route("/matches/{match_id}", match),
        Route("/matches/{match_id}/transcript.jsonl", transcript),
    ]
