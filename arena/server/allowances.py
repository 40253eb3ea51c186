"""Holding each caller to its limits, so that a greedy one cannot starve the rest."""

import asyncio
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from arena.core.data import JsonObject
from arena.server.limits import Limits, OverLimit

_BURST_S = 2
_MOST_REMEMBERED = 100_000
_MATCH_RETRY_S = 10


class Debts:
    """A leaky bucket for each caller. A debt is in seconds, and drains at one a second."""

    def __init__(self, allowed_s: float, clock: Callable[[], float] = monotonic) -> None:
        self._allowed_s, self._clock = allowed_s, clock
        self._clear_at: OrderedDict[str, float] = OrderedDict()

    def wait_for(self, caller: str) -> float:
        """The seconds until the caller may go on."""
        return max(self._clear_at.get(caller, 0) - self._clock() - self._allowed_s, 0)

    def add(self, caller: str, seconds: float) -> None:
        self._clear_at[caller] = max(self._clear_at.pop(caller, 0), self._clock()) + seconds
        if len(self._clear_at) > _MOST_REMEMBERED:
            self._clear_at.popitem(last=False)


class Throttle:
    """Limits requests. A caller is a token's account or, with no token, an address."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._debts = limits, Debts(_BURST_S)
        self._under_way: Counter[str] = Counter()
        self._total = 0

    def admit(self, caller: str) -> None:
        limits = self._limits
        if limits.requests_per_s:
            if wait := self._debts.wait_for(caller):
                raise OverLimit(
                    f"a caller may make {limits.requests_per_s} requests a second", wait
                )
            self._debts.add(caller, 1 / limits.requests_per_s)
        if limits.connections and self._under_way[caller] >= limits.connections:
            raise OverLimit(f"a caller may have {limits.connections} requests waiting", 1)
        if self._total >= limits.all_connections:
            raise OverLimit("the arena is full", 5)

    @contextmanager
    def holding(self, caller: str) -> Iterator[None]:
        self._under_way[caller] += 1
        self._total += 1
        try:
            yield
        finally:
            self._total -= 1
            self._under_way[caller] -= 1
            if not self._under_way[caller]:
                del self._under_way[caller]


class Quota:
    """Limits what is dear: searching, verifying, and opening or joining matches."""

    def __init__(self, limits: Limits, is_live: Callable[[str], Awaitable[object]]) -> None:
        self._limits, self._is_live, self._debts = limits, is_live, Debts(60)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._matches: defaultdict[str, set[str]] = defaultdict(set)

    async def work(self, caller: str, run: Callable[[], Awaitable[JsonObject]]) -> JsonObject:
        """A caller's dear calls run one at a time, and each is charged for its time."""
        allowed = self._limits.work_s_per_minute
        if not (allowed or self._limits.open_matches):
            return await run()
        async with self._turns[caller]:
            if wait := self._debts.wait_for(caller):
                raise OverLimit(f"a caller may keep the arena busy for {allowed} s a minute", wait)
            start = monotonic()
            try:
                return await run()
            finally:
                if allowed:
                    self._debts.add(caller, (monotonic() - start) * 60 / allowed)

    async def enter(
        self, caller: str, match_id: object, run: Callable[[], Awaitable[JsonObject]]
    ) -> JsonObject:
        """Open or join a match. `match_id` is the one asked for, if any."""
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
