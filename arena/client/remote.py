"""Opening and joining matches in an arena across the network."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from arena.client.connection import ConnectionLost, Postponed, Protocol, base_url, connect
from arena.client.files import Place, Places, read_values
from arena.client.match import Match
from arena.client.pins import pinned_key
from arena.client.players import load_player
from arena.client.scenarios import read_scenario
from arena.client.session import Session, Wishes
from arena.core.agent import Agent, Turn
from arena.core.data import Json, JsonObject, exact
from arena.core.errors import InputError
from arena.store.folder import DataFolder, read_public_key

logger = logging.getLogger(__name__)

T = TypeVar("T")

_RETRY_EVERY_S = 0.25


def _run(work: Coroutine[Any, Any, T]) -> T:
    """Finish a coroutine, even in a notebook, whose own event loop is already running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def open_with_invitations(
    url: str,
    mechanism: str,
    seats: Sequence[str] | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    scenario: Places | None = None,
    token: str | None = None,
    **settings: Any,
) -> tuple[str, list[str]]:
    """As `open_match`, but also returns an invitation for each seat that is "invite"."""
    arguments = {**read_scenario(mechanism, scenario), **(params or {})}
    arguments |= {name: value for name, value in settings.items() if value is not None}
    if seats:
        arguments["seats"] = list(seats)

    async def send() -> JsonObject:
        async with connect(base_url(url), "mcp", token) as call:
            return await call(f"open_{mechanism}", exact(arguments))

    opened = _run(send())
    return opened["match_id"], opened["invitations"]


def open_match(url: str, mechanism: str, seats: Sequence[str] | None = None, **options: Any) -> str:
    """Open a match and return its id. A seat is "open", "key:KEY", a built-in agent or a URL.

    The options are `params`, `scenario`, `token` and the match's settings. The whole scenario is
    sent, with any values that it holds.
    """
    if "invite" in (seats or ()):
        raise InputError("open_with_invitations also returns the invitations that you would need")
    return open_with_invitations(url, mechanism, seats, **options)[0]


async def _see_through(
    session: Session, url: str, protocol: Protocol, token: str | None, patience_s: float
) -> Match:
    answers, give_up_at = 0, 0.0
    while True:
        try:
            async with connect(url, protocol, token) as call:
                return await session.run(call)
        except ConnectionLost as loss:
            # Silence from the start means a wrong address, and is not waited out.
            if session.answers > answers or (isinstance(loss, Postponed) and not give_up_at):
                logger.warning("%s; trying again for %g s", loss, patience_s)
                answers, give_up_at = session.answers, time.monotonic() + patience_s
            if time.monotonic() >= give_up_at:
                raise
            await asyncio.sleep(min(max(loss.retry_after_s, _RETRY_EVERY_S), patience_s))


def join(
    url: str,
    agent: str | Agent,
    *,
    match: str | None = None,
    mechanism: str | None = None,
    name: str | None = None,
    seat: int | None = None,
    invitation: str | None = None,
    values: Json | Path = None,
    hold_back: bool = False,
    protocol: Protocol = "a2a",
    token: str | None = None,
    key: Place | None = None,
    data: Place | None = None,
    patience_s: float = 120,
    on_move: Callable[[Turn, JsonObject], None] | None = None,
) -> Match:
    """Play one match in the arena at `url`, signing every move, and return it when it is over.

    Without `match`, the agent takes a seat in the oldest open match that suits it, or else in a
    new one of `mechanism`. `values` are its own, as data or a Path, and only a salted hash of them
    is sent. `hold_back` hides sealed moves from the arena until all are in. `key` is a file with
    the key that the arena must have, which is otherwise the one first seen at that address.
    """
    player, folder = load_player(agent), DataFolder(data)
    wishes = Wishes(
        match=match,
        mechanism=mechanism,
        name=name,
        seat=seat,
        invitation=invitation,
        values=read_values(values) if isinstance(values, Path) else exact(values),
        hold_back=hold_back,
        arena_key=pinned_key(url, folder, read_public_key(Path(key)) if key else None),
        on_move=on_move,
    )
    session = Session(player, wishes, folder)
    return _run(_see_through(session, base_url(url), protocol, token, patience_s))
