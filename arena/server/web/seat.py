"""A seat for a person."""

from starlette.routing import BaseRoute

from arena.server.web.site import Site


def routes(site: Site) -> list[BaseRoute]:
    return []
