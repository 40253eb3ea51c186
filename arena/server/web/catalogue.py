"""The pages that list the mechanisms, with their rules, parameters and checked properties."""

import asyncio
from functools import cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.core.mechanism import AnyMechanism, configure
from arena.core.schemas import plain_schema
from arena.server.web.certificates import Certificates
from arena.server.web.site import Site


@cache
def _about(kind: type[AnyMechanism]) -> JsonObject:
    try:
        rules = configure(kind, {}).rules()
    except InputError:
        rules = None  # some parameter has no default
    parameters = plain_schema(kind.params_type.model_json_schema())["properties"]
    return {"rules": rules, "parameters": parameters, "secrets": kind.params_type.secret_names()}


def routes(site: Site) -> list[BaseRoute]:
    mechanisms, certificates = site.operations.mechanisms, Certificates(site.operations)
    site.background_tasks.append(certificates.run)

    async def catalogue(request: Request) -> Response:
        return site.page(
            "catalogue.html",
            mechanisms=mechanisms,
            certificates=certificates,
            is_pending=certificates.want(mechanisms),
        )

    async def mechanism(request: Request) -> Response:
        kind = site.mechanism(request.path_params["name"])
        about = await asyncio.to_thread(_about, kind)
        is_pending = certificates.want([kind.name])
        return site.page(
            "mechanism.html", kind=kind, certificates=certificates, is_pending=is_pending, **about
        )

    return [Route("/mechanisms", catalogue), Route("/mechanisms/{name}", mechanism)]
