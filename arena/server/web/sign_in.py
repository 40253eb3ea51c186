"""The page where a person gives an access token, on an arena that needs one."""

import re
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from arena.server.web.site import HEADERS, Site

# A browser reads a second slash or a backslash as the start of another site's address.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def _destination(asked: str) -> str:
    return asked if _OWN_PATH.fullmatch(asked) else "/"


def routes(site: Site) -> list[BaseRoute]:
    async def form(request: Request) -> Response:
        return site.sign_in_page(request, _destination(request.query_params.get("next", "")))

    async def sign_in(request: Request) -> Response:
        sent = dict(parse_qsl((await request.body()).decode(errors="replace")))
        token, destination = sent.get("token", "").strip(), _destination(sent.get("next", ""))
        if not await site.account_of(token):
            return site.sign_in_page(request, destination, 401, is_refused=True)
        response = RedirectResponse(destination, 303, HEADERS)
        site.sessions.begin(response, token)
        return response

    async def sign_out(request: Request) -> Response:
        response = RedirectResponse("/sign-in", 303, HEADERS)
        site.sessions.end(response)
        return response

    return [
        Route("/sign-in", form),
        Route("/sign-in", sign_in, methods=["POST"]),
        Route("/sign-out", sign_out, methods=["POST"]),
    ]
