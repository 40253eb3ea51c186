"""Serves the stylesheets, scripts and static pages that ship in the package."""

import mimetypes
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from arena.server.web.site import HEADERS, Site

# Some systems' tables call a script plain text, and a browser then refuses to run it.
mimetypes.add_type("text/javascript", ".js")

_SHORT_PATHS = {"/verify": "/static/verify.html", "/favicon.ico": "/static/favicon.svg"}


class StaticAssets(StaticFiles):
    """Static files, served with the pages' security headers."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def routes(site: Site) -> list[BaseRoute]:
    async def redirect(request: Request) -> Response:
        return RedirectResponse(_SHORT_PATHS[request.url.path], headers=HEADERS)

    files = StaticAssets(directory=Path(__file__).with_name("static"))
    return [Mount("/static", files), *(Route(path, redirect) for path in _SHORT_PATHS)]
