"""Opening and joining matches in an arena across the network."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from arena.client.connection import (
    PATIENCE_S,
    Protocol,
    RetryPolicy,
    base_url,
    connect,
    run_with_reconnect,
)
from arena.client.match import Match
from arena.client.pins import pinned_key
from arena.client.players import load_player
from arena.client.scenarios import read_scenario
from arena.client.session import JoinOptions, Session
from arena.core.agent import Agent, Turn
from arena.core.data import Json, JsonObject, exact
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder, read_public_key
from arena.inputs.files import StrPath, StrPaths, read_values
from arena.inputs.user_code import load_mechanism
from arena.inputs.user_files import names_a_file

T = TypeVar("T")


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


def _parameters(
    mechanism: str,
    seats: Sequence[str] | None,
    scenario: StrPaths | None,
    params: Mapping[str, Any] | None,
) -> JsonObject:
    from_files = read_scenario(mechanism, scenario, params, len(seats) if seats else None)
    return {**from_files, **(params or {})}


def open_remotely(
    url: str,
    mechanism: str,
    seats: Sequence[str] | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    scenario: StrPaths | None = None,
    token: str | None = None,
    **settings: Any,
) -> JsonObject:
    """Open a match, and return the arena's whole answer."""
    arguments = _parameters(mechanism, seats, scenario, params)
    arguments |= {name: value for name, value in settings.items() if value is not None}
    if seats:
        arguments["seats"] = list(seats)

    async def send() -> JsonObject:
        async with connect(base_url(url), "mcp", token) as call:
            return await call(f"open_{mechanism}", exact(arguments))

    return _run(send())


def open_with_invitations(
    url: str,
    mechanism: str,
    seats: Sequence[str] | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    scenario: StrPaths | None = None,
    token: str | None = None,
    **settings: Any,
) -> tuple[str, list[str]]:
    """As `open_match`, but also returns an invitation for each seat that is by invitation."""
    settings |= {"params": params, "scenario": scenario, "token": token}
    opened = open_remotely(url, mechanism, seats, **settings)
    return opened["match_id"], opened["invitations"]


def open_match(url: str, mechanism: str, seats: Sequence[str] | None = None, **options: Any) -> str:
    """Open a match and return its id. A seat is "open", "key:KEY", a built-in agent or a URL.

    The options are `params`, `scenario`, `token` and the match's settings. The whole scenario is
    sent, with any values that it holds.
    """
    if "invite" in (seats or ()):
        raise InputError("open_with_invitations also returns the invitations that you would need")
    scenario, params = options.pop("scenario", None), options.pop("params", None)
    params = _parameters(mechanism, seats, scenario, params)
    if not seats and any(each is not None for each in {**params, **options}.get("values") or ()):
        raise InputError(
            "a seat whose values you give is by invitation, so use open_with_invitations; or name "
            'the seats "open", and whoever has the match\'s id can take them and read their values'
        )
    return open_with_invitations(url, mechanism, seats, params=params, **options)[0]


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
    hold_back: bool | None = None,
    guard: bool = True,
    protocol: Protocol = "a2a",
    token: str | None = None,
    key: StrPath | None = None,
    data: StrPath | None = None,
    patience_s: float = PATIENCE_S,
    on_move: Callable[[Turn, JsonObject], None] | None = None,
) -> Match:
    """Play one match in the arena at `url`, signing every move, and return it when it is over.

    Without `match`, the agent takes a seat in the oldest open match on dealt values that suits
    it, or else in a new one of `mechanism`. That may be `file.py:Class`, for rules that are not
    installed. `values` are the agent's own, as data or a Path. Only a salted hash of them is sent,
    and a move that risks a loss on them is not signed unless `guard` is False. `hold_back` hides
    sealed moves from the arena until all are in, which is the default in a private match. `key` is
    a file with the key that the arena must have, which is otherwise the one first seen there.
    """
    player, folder = load_player(agent), DataFolder(data)
    own = [load_mechanism(mechanism)] if mechanism and names_a_file(mechanism) else []
    options = JoinOptions(
        match=match,
        mechanism=own[0].name if own else mechanism,
        name=name,
        seat=seat,
        invitation=invitation,
        values=read_values(values) if isinstance(values, Path) else exact(values),
        values_file=values if isinstance(values, Path) else None,
        hold_back=hold_back,
        guard=guard,
        own_mechanisms=own,
        arena_key=pinned_key(url, folder, read_public_key(Path(key)) if key else None),
        on_move=on_move,
    )
    session, policy = Session(player, options, folder), RetryPolicy(patience_s)
    try:
        return _run(run_with_reconnect(session.run, base_url(url), protocol, token, policy))
    finally:
        if isinstance(agent, str):  # any other may be a player that the caller will use again
            player.close()
