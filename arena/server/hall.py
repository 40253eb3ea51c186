"""Every match in play. They live in the store, so a restart or a second process finds them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from arena.core.errors import ArenaError, Unavailable
from arena.referee.referee import Referee
from arena.server.live import Change, LiveMatch, Venue, load_referee
from arena.store.store import LIVE, Store
from arena.store.writer import Writer
from arena.verifier.replay import FindMechanism

logger = logging.getLogger(__name__)

_SYNC_EVERY_S = 0.5


class Hall:
    def __init__(self, store: Store, find: FindMechanism) -> None:
        self._is_closing = False
        self._store = store
        self._live: dict[str, LiveMatch] = {}
        self._not_resumable: dict[str, str] = {}
        self._loading = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._background: set[asyncio.Task[None]] = set()
        self._venue = Venue(store, Writer(store), find, self._spawn, self._remove)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Work that is simply dropped when the arena stops."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    def check_is_open(self) -> None:
        if self._is_closing:
            raise Unavailable("the arena is stopping; try again")

    async def wait_until_over(self, match_id: str) -> None:
        while live := await self.find(match_id):
            await live.next_change(_SYNC_EVERY_S)

    def _remove(self, match_id: str) -> None:
        self._live.pop(match_id, None)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Resume every match, each with a fresh deadline: time spent down counts against nobody."""
        await self._sync()
        self.in_background(self._keep_in_sync())
        try:
            yield
        finally:
            self.release_waiters()
            await asyncio.gather(*self._background, *self._tasks, return_exceptions=True)
            for live in self._live.values():
                live.stop_clock()
            await self._venue.writer.close()

    def release_waiters(self) -> None:
        self._is_closing = True
        for task in self._background:
            task.cancel()
        for live in self._live.values():
            live.stop_clock()
            live.wake()

    async def open(self, referee: Referee, seat_builtins: Change) -> None:
        match_id = referee.chain.match_id
        live = self._live[match_id] = LiveMatch(self._venue, referee)
        try:
            await live.change(seat_builtins)
        except ArenaError:
            self._remove(match_id)
            raise

    async def find(self, match_id: str) -> LiveMatch | None:
        """The match, unless it is over."""
        if match_id in self._live:
            return self._live[match_id]
        listing = await asyncio.to_thread(self._store.listing, match_id)
        if listing["status"] not in LIVE:
            return None
        await self._sync()
        if match_id in self._not_resumable:
            raise ArenaError(f"this server cannot run that match: {self._not_resumable[match_id]}")
        return self._live.get(match_id)

    async def _keep_in_sync(self) -> None:
        while True:
            await asyncio.sleep(_SYNC_EVERY_S)
            try:
                await self._sync()
            except Unavailable as error:
                logger.warning("%s", error)

    async def _sync(self) -> None:
        """Take up what other processes on this store have opened, moved or ended."""
        async with self._loading:
            known = dict(self._live)
            stored = await asyncio.to_thread(self._store.live_lengths)
            for match_id, live in known.items():
                if match_id not in stored or stored[match_id] > live.length:
                    self._spawn(self._refresh(live))
            for match_id in stored.keys() - known.keys() - self._not_resumable.keys():
                if match_id not in self._live:
                    await self._resume(match_id)

    async def _refresh(self, live: LiveMatch) -> None:
        try:
            await live.refresh()
        except Unavailable as error:
            logger.warning("%s", error)

    async def _resume(self, match_id: str) -> None:
        try:
            referee = await asyncio.to_thread(load_referee, self._venue, match_id)
        except Unavailable:
            raise
        except Exception as error:
            # One match whose plugin is gone or broken must not keep the others from resuming.
            cause = str(error) if isinstance(error, ArenaError) else "its rules failed"
            logger.warning("match %s is not resumed: %s", match_id, cause)
            self._not_resumable[match_id] = cause
            return
        self._live[match_id] = LiveMatch(self._venue, referee)
        self._live[match_id].announce()
