"""Plays a match between signed seats with no socket, for the project's tests and benchmarks.

The real client calls the real service directly.
"""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.client.connection import Call, Refused
from arena.client.match import Match
from arena.client.players import load_player
from arena.client.session import JoinOptions, Session
from arena.core.agent import Agent
from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.inputs.data_folder import DataFolder
from arena.inputs.user_code import MechanismSpec, load_mechanism
from arena.ledger.disclosure import export
from arena.ledger.keys import SigningKey
from arena.server.callers import Caller
from arena.server.operations.dispatch import Operations
from arena.store.store import Store


class SignedMatch(NamedTuple):
    """The transcripts and the arena's key from a match that `play_signed` played."""

    whole: str
    """The auditor's transcript."""
    public: str | None
    """The transcript that anyone may read, or None if the match is private."""
    copies: list[Match]
    """Each signed seat's own result and copy."""
    arena_key: SigningKey


def play_signed(
    mechanism: MechanismSpec,
    agents: Sequence[str | Agent],
    arguments: JsonObject | None = None,
    options: Sequence[JoinOptions] = (),
    through: Callable[[Call], Call] = lambda call: call,
    arena_key: SigningKey | None = None,
) -> SignedMatch:
    """Play a match with the agents in the first seats. `through` can wrap their calls."""
    kind = load_mechanism(mechanism)

    async def run(home: Path, store: Store) -> SignedMatch:
        operations = Operations(store, [kind])

        async def call(operation: str, sent: JsonObject) -> JsonObject:
            try:
                return await operations.call(operation, sent, Caller("a2a"))
            except InputError as refusal:
                raise Refused(str(refusal)) from None

        async with operations.service.manager.running():
            opening = {"seats": ["open"] * len(agents), **(arguments or {})}
            match_id = (await call(f"open_{kind.name}", opening))["match_id"]
            sessions = [
                Session(
                    load_player(agent),
                    replace(options[seat] if options else JoinOptions(), match=match_id, seat=seat),
                    DataFolder(home / str(seat)),
                )
                for seat, agent in enumerate(agents)
            ]
            copies = await asyncio.gather(*(session.run(through(call)) for session in sessions))
        lines = store.lines(match_id)
        whole = export(lines, "auditor")
        is_public = store.listing(match_id)["disclosure"] == "public"
        return SignedMatch(whole, whole if is_public else None, copies, store.key)

    with tempfile.TemporaryDirectory() as home:
        if arena_key:
            Path(home, "arena.key").write_bytes(arena_key.pem)
        with Store(DataFolder(home)) as store:
            return asyncio.run(run(Path(home), store))
