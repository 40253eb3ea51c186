"""Limits each caller's requests and work, so that one caller cannot starve the rest."""

import asyncio
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from arena.core.data import JsonObject
from arena.server.limits import Limits, OverLimit
from arena.store.database import DatabaseFailed

T = TypeVar("T")

_BURST_S = 2
_MOST_REMEMBERED = 100_000
_MATCH_RETRY_S = 10


class LeakyBuckets:
    """A leaky bucket for each caller. It is filled in seconds, and drains in real time."""

    def __init__(self, allowed_s: float, clock: Callable[[], float] = monotonic) -> None:
        self._allowed_s, self._clock = allowed_s, clock
        self._clear_at: OrderedDict[str, float] = OrderedDict()

    def wait_for(self, caller: str) -> float:
        """Return the seconds until the caller may go on."""
        return max(self._clear_at.get(caller, 0) - self._clock() - self._allowed_s, 0)

    def add(self, caller: str, seconds: float) -> None:
        self._clear_at[caller] = max(self._clear_at.pop(caller, 0), self._clock()) + seconds
        if len(self._clear_at) > _MOST_REMEMBERED:
            self._clear_at.popitem(last=False)


class RateLimitKey(NamedTuple):
    """The caller that a limit applies to: a token's account or, with no token, an address."""

    name: str
    is_visitor: bool
    """Whether it lacks a token where tokens are needed."""


class Throttle:
    """Limits the rate of each caller's requests, and how many may be open at once."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._buckets = limits, LeakyBuckets(_BURST_S)
        self._under_way: Counter[str] = Counter()
        self._total = self._visitors = 0

    def charge(self, payer: RateLimitKey, requests: float, leeway_s: float = 0) -> None:
        if rate := self._limits.requests_per_s:
            if (wait := self._buckets.wait_for(payer.name)) > leeway_s:
                raise OverLimit(f"a caller may make {rate} requests a second", wait)
            self._buckets.add(payer.name, requests / rate)

    @contextmanager
    def admitting(self, payer: RateLimitKey, requests: float) -> Iterator[None]:
        """Count a request while it is open, or raise OverLimit.

        Addresses are cheap, so all visitors together get only half of the connections.
        """
        limits, (name, is_visitor) = self._limits, payer
        self.charge(payer, requests)
        if limits.connections and self._under_way[name] >= limits.connections:
            raise OverLimit(f"a caller may have {limits.connections} requests waiting", 1)
        if max(self._total, 2 * self._visitors * is_visitor) >= limits.all_connections:
            raise OverLimit("the arena is full", 5)
        self._under_way[name] += 1
        self._total += 1
        self._visitors += is_visitor
        try:
            yield
        finally:
            self._total -= 1
            self._visitors -= is_visitor
            self._under_way[name] -= 1
            if not self._under_way[name]:
                del self._under_way[name]


class Quota:
    """Limits expensive operations: reading matches, searching, verifying, opening and joining."""

    def __init__(self, limits: Limits, is_live: Callable[[str], Awaitable[object]]) -> None:
        self._limits, self._is_live, self._buckets = limits, is_live, LeakyBuckets(60)
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._matches: defaultdict[str, set[str]] = defaultdict(set)

    async def work(self, caller: str, run: Callable[[], Awaitable[T]]) -> T:
        """Run an expensive operation.

        A caller's operations run one at a time, and their duration counts against
        `work_s_per_minute`. Raises OverLimit when that is used up.
        """
        if not (self._limits.work_s_per_minute or self._limits.open_matches):
            return await run()
        turn = self._turns.setdefault(caller, asyncio.Lock())
        await turn.acquire()
        # A thread or a write goes on when its caller hangs up, so the turn and the charge do too.
        task = asyncio.create_task(self._charged(caller, run))
        task.add_done_callback(lambda _: turn.release())
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # none may await it
        return await asyncio.shield(task)

    async def read(self, caller: str, run: Callable[[], Awaitable[T]]) -> T:
        """Run a read under an allowance of its own, so that a result never waits on a search."""
        return await self.work(f"{caller} reading", run)

    async def _charged(self, caller: str, run: Callable[[], Awaitable[T]]) -> T:
        allowed = self._limits.work_s_per_minute
        if wait := self._buckets.wait_for(caller):
            raise OverLimit(f"a caller may keep the arena busy for {allowed} s a minute", wait)
        start = monotonic()
        try:
            return await run()
        except DatabaseFailed:
            allowed = None  # waiting for the database was not the caller's doing
            raise
        finally:
            if allowed:
                self._buckets.add(caller, (monotonic() - start) * 60 / allowed)

    async def enter(
        self, caller: str, match_id: object, run: Callable[[], Awaitable[JsonObject]]
    ) -> JsonObject:
        """Run a call that opens or joins a match, within `open_matches`. `match_id` may be None."""
        most, held = self._limits.open_matches, self._matches[caller]

        async def counted() -> JsonObject:
            assert most is not None
            if len(held) >= most and str(match_id) not in held:
                held.difference_update([each for each in held if not await self._is_live(each)])
                if len(held) >= most:
                    raise OverLimit(f"a caller may have {most} matches unfinished", _MATCH_RETRY_S)
            answer = await run()
            held.add(answer["match_id"])
            return answer

        return await self.work(caller, counted if most else run)
