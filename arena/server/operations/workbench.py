"""The operations that study a mechanism and play no match."""

import asyncio

from arena.api.clear import clear_request
from arena.core.catalog import identity_of
from arena.core.data import JsonObject
from arena.core.errors import InputError, unknown
from arena.core.mechanism import AnyMechanism
from arena.inputs.user_code import MechanismSpec
from arena.server.callers import Caller
from arena.server.limits import Limits
from arena.server.operations import requests
from arena.server.operations.search_queue import SearchQueue
from arena.store.store import Store

_CATALOGUE_S = 300


class Workbench:
    """Serves check_mechanism, exploit, solve and clear, through a SearchQueue."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self._store, self._limits = store, limits
        self._searches, self._catalogue_searches = (
            SearchQueue(limits.search_s),
            SearchQueue(_CATALOGUE_S),
        )
        self._offered: dict[str, tuple[type[AnyMechanism], str]] = {}

    def offer(self, kind: type[AnyMechanism], spec: MechanismSpec) -> None:
        self._offered[kind.name] = kind, spec if isinstance(spec, str) else kind.name

    def _search(self, name: str, mechanism: str, request: JsonObject) -> JsonObject:
        """Describe a search.

        A caller may name only a published mechanism, so it cannot load code.
        """
        if mechanism not in self._offered:
            raise InputError(unknown("mechanism", mechanism, self._offered))
        kind, spec = self._offered[mechanism]
        return {"name": name, "spec": spec, "identity": identity_of(kind), "request": request}

    async def check_defaults(self, mechanism: str) -> JsonObject:
        """Check a mechanism for the catalogue page, in a queue that no caller waits on."""
        return await self._catalogue_searches.run(self._search("check", mechanism, {}))

    async def check_mechanism(self, request: requests.CheckMechanism, caller: Caller) -> JsonObject:
        options = request.model_dump(exclude={"mechanism"})
        return await self._searches.run(self._search("check", request.mechanism, options))

    async def exploit(self, request: requests.Exploit, caller: Caller) -> JsonObject:
        options = request.model_dump(exclude={"mechanism"})
        return await self._searches.run(self._search("exploit", request.mechanism, options))

    async def solve(self, request: requests.Solve, caller: Caller) -> JsonObject:
        options = request.model_dump(exclude={"mechanism"})
        return await self._searches.run(self._search("solve", request.mechanism, options))

    async def clear(self, request: requests.Clear, caller: Caller) -> JsonObject:
        answer = await self._searches.run(
            self._search("clear", request.mechanism, request.model_dump())
        )
        if request.transcript:
            self._limits.check("seats", len(answer["allocation"]), "seats")
            seed = answer.get("seed")
            answer["transcript"] = await asyncio.to_thread(self._record, request, seed)
        return answer

    def _record(self, request: requests.Clear, seed: int | None) -> str:
        """Log a clearing under the answer's seed, so that a random rule ends the same way."""
        kind, _ = self._offered[request.mechanism]
        return clear_request(kind, request.model_dump(), seed).record_in(self._store).transcript
