"""The operations for the pages' own scripts: POST /api/OPERATION, with JSON in and out."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from arena.core.data import JsonObject, read_json
from arena.core.errors import ArenaError, InputError, Unavailable
from arena.core.files import read_text
from arena.server.callers import Caller
from arena.server.operations import as_answer
from arena.server.web.site import HEADERS, Site


class _CrossSite(InputError):
    pass


class _NoToken(InputError):
    pass


_STATUSES = ((_CrossSite, 403), (_NoToken, 401), (InputError, 400), (Unavailable, 503))


async def _arguments(request: Request) -> JsonObject:
    """No other site's form can send this content type, and no script of its without our leave."""
    is_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
    if not is_json or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise _CrossSite("send application/json, and not from another site's page")
    arguments = read_json(read_text(await request.body()))
    if not isinstance(arguments, dict):
        raise InputError("send the arguments as one JSON object")
    return arguments


def _caller(site: Site, request: Request) -> Caller:
    """A caller with no account has an organiser's rights, so it is let in only on loopback."""
    if site.needs_token and request.state.account is None:
        raise _NoToken("this arena needs a valid access token; its operator gives them out")
    return Caller("human", request.state.account)


def routes(site: Site) -> list[BaseRoute]:
    async def call(request: Request) -> Response:
        operation = request.path_params["operation"]
        try:
            arguments = await _arguments(request)
            answer = await site.operations.call(operation, arguments, _caller(site, request))
        except ArenaError as error:
            status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 500)
            return JSONResponse(as_answer(error), status, HEADERS)
        return JSONResponse(answer, headers=HEADERS)

    return [Route("/api/{operation}", call, methods=["POST"])]
