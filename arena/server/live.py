"""One match in play on a server: changes are made one at a time, and seen only once durable."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from arena.core.errors import InputError, Unavailable
from arena.referee.agents import builtin_player
from arena.referee.referee import Referee, Row, RulesFailed
from arena.referee.table import Table
from arena.store.batch import Batch, Grant
from arena.store.database import Conflict
from arena.store.store import Store
from arena.store.writer import Writer
from arena.verifier.replay import FindMechanism

logger = logging.getLogger(__name__)

Change = Callable[[Referee], Grant | None]

_MOST_CONFLICTS = 8
_RETRY_EXPIRY_S = 1
_TURNS_BETWEEN_BREATHS = 100


class Venue(NamedTuple):
    """What every match on a server shares."""

    store: Store
    writer: Writer
    find: FindMechanism
    spawn: Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]
    on_end: Callable[[str], object]


class LiveMatch:
    def __init__(self, venue: Venue, referee: Referee) -> None:
        self.joining = asyncio.Lock()
        self.deadline = 0.0
        self._venue = venue
        self._referee = referee
        self._table: Table | None = None
        self._lock = asyncio.Lock()
        self._changed = asyncio.Event()
        self._is_ahead_of_store = False
        self._timer: asyncio.TimerHandle | None = None
        self._timed: tuple[int, str] | None = None

    @property
    def length(self) -> int:
        return self._referee.chain.length

    @asynccontextmanager
    async def settled(self) -> AsyncIterator[Referee]:
        """The referee, holding nothing that the store does not."""
        async with self._lock:
            await self._forget_unsaved()
            yield self._referee

    async def next_change(self, timeout_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                await self._changed.wait()

    async def change(self, act: Change) -> list[Row]:
        """Make a change, and return its rows once durable. Hanging up cannot leave half of it."""
        rows: list[Row] = await asyncio.shield(self._venue.spawn(self._change(act)))
        return rows

    async def _change(self, act: Change) -> list[Row]:
        async with self._lock:
            for _ in range(_MOST_CONFLICTS):
                await self._forget_unsaved()
                try:
                    return await self._attempt(act)
                except Conflict:
                    continue
                except InputError:
                    # The refusal may only mean that another process has moved the match on.
                    if not await self._catch_up():
                        raise
            raise Unavailable("the match is changing too quickly; try again")

    async def _attempt(self, act: Change) -> list[Row]:
        referee, grant, failure = self._referee, None, None
        try:
            grant = act(referee)
            await self._play_builtin_seats()
        except RulesFailed as error:
            failure = error
        batch = Batch.take(referee, hosted=True, grant=grant)
        if batch.rows:
            self._is_ahead_of_store = True
            await self._venue.writer.save(batch)
            self._is_ahead_of_store = False
        self.announce()
        if failure:
            raise failure
        return batch.rows

    async def _play_builtin_seats(self) -> None:
        referee = self._referee
        if referee.step != "move":
            return
        self._table = self._table or Table(
            referee,
            {
                seat: builtin_player(join["name"])
                for seat, join in referee.chain.roster.items()
                if join["via"] == "builtin"
            },
        )
        while self._table.play_turn():
            if referee.turn % _TURNS_BETWEEN_BREATHS == 0:
                await asyncio.sleep(0)

    async def _forget_unsaved(self) -> None:
        if self._is_ahead_of_store:
            match_id = self._referee.chain.match_id
            self._referee = await asyncio.to_thread(load_referee, self._venue, match_id)
            self._table, self._is_ahead_of_store = None, False
            self.announce()

    async def refresh(self) -> None:
        async with self.settled():
            await self._catch_up()

    async def _catch_up(self) -> bool:
        referee = self._referee
        if referee.chain.ending:
            return False
        store, chain = self._venue.store, referee.chain
        lines = await asyncio.to_thread(store.lines, chain.match_id, chain.length)
        if lines:
            referee.catch_up(lines)
            self.announce()
        return bool(lines)

    def announce(self) -> None:
        """Wake those who wait, and start the clock of a step that has just begun."""
        referee = self._referee
        self.wake()
        step = (referee.turn, referee.step)
        if step == self._timed:
            return
        self._timed = step
        self.stop_clock()
        if referee.step == "over":
            self._venue.on_end(referee.chain.match_id)
            return
        allowed = "join_timeout_ms" if referee.step == "join" else "timeout_ms"
        seconds = referee.chain.opened[allowed] / 1000
        self.deadline = time.time() + seconds
        self._expire_in(seconds, step)

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def stop_clock(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _expire_in(self, seconds: float, step: tuple[int, str]) -> None:
        self._timer = asyncio.get_running_loop().call_later(
            seconds, lambda: self._venue.spawn(self._expire(step))
        )

    async def _expire(self, step: tuple[int, str]) -> None:
        def expire(referee: Referee) -> None:
            if (referee.turn, referee.step) == step:
                referee.expire()

        try:
            with suppress(RulesFailed):
                await self._change(expire)
        except Unavailable as error:
            logger.warning("a deadline could not be recorded: %s", error)
            self._expire_in(_RETRY_EXPIRY_S, step)


def load_referee(venue: Venue, match_id: str) -> Referee:
    return Referee.resume(venue.store.key, venue.store.lines(match_id), venue.find)
