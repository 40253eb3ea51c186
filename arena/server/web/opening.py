"""The page with the form that opens a match. Its script builds the controls from schemas."""

import asyncio
from functools import cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.core.mechanism import AnyMechanism, configure
from arena.referee.settings import TIME_FOR_PEOPLE, Settings
from arena.server.operations.dispatch import agents_for
from arena.server.web.site import NoToken, Site

_TITLES = {"timeout_s": "Time for a move", "join_timeout_s": "Time to join"}


def _for_people(name: str, member: JsonObject) -> JsonObject:
    if name not in _TITLES:
        return member
    longer = f"If blank, and a person is invited, {TIME_FOR_PEOPLE[name]:,}."
    return {**member, "title": _TITLES[name], "description": f"{member['description']} {longer}"}


def _is_wide(member: JsonObject) -> bool:
    return member.get("type") in ("array", "object")


def _sections(kind: type[AnyMechanism], schema: JsonObject) -> JsonObject:
    """The opening operation's arguments, as one schema for each part of the form."""
    secrets = kind.params_type.secret_names() | {"seed"}
    sections: JsonObject = {
        name: {"type": "object", "properties": {}, "required": schema.get("required", [])}
        for name in ("parameters", "settings", "secrets")
    }
    # Seats have controls of their own, and a preset only sets other settings.
    left_out = {"seats", "preset"} | (set() if kind.allows_own_values else {"own_values"})
    for name, member in sorted(schema["properties"].items(), key=lambda item: _is_wide(item[1])):
        if name in left_out:
            continue
        part = "settings" if name in Settings.model_fields else "parameters"
        section = sections["secrets" if name in secrets else part]
        section["properties"][name] = _for_people(name, member)
    return sections


@cache
def _seating(kind: type[AnyMechanism], most_hosted: int) -> JsonObject:
    fewest, most = kind.seat_range
    try:
        # Where the number of seats can change, so can their roles.
        roles = configure(kind, {}).roles() if fewest == most else None
    except InputError:
        roles = None
    return {
        "fewest": fewest,
        "most": min(most, most_hosted),
        "usual": kind.default_seats,
        "roles": list(roles or ()),
        "agents": agents_for(kind),
        "baseline": kind.baseline,
    }


def routes(site: Site) -> list[BaseRoute]:
    mechanisms = site.operations.mechanisms

    async def form(request: Request) -> Response:
        if not site.policy.may_play(request.state.account):
            raise NoToken
        site.caller(request).require_may_open()
        kind = site.mechanism(request.query_params.get("mechanism") or site.example)
        plan = {
            "mechanism": kind.name,
            "url": site.url,
            "seating": await asyncio.to_thread(_seating, kind, site.operations.limits.seats),
            "sections": _sections(kind, site.operations.by_name[f"open_{kind.name}"].schema),
        }
        return site.page("open.html", kind=kind, mechanisms=mechanisms, plan=plan)

    return [Route("/open", form)]
