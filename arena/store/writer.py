"""Group commit: batches that arrive while one is being written share the next transaction."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from arena.store.batch import Batch
from arena.store.database import DatabaseFailed
from arena.store.progress import Tick
from arena.store.store import Store

T = TypeVar("T")

_LINGER_S = 0.004


class Writer:
    """Runs a server's database writes on one thread, and groups batches into transactions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "arena-writer")
        self._queued: list[tuple[Batch, asyncio.Future[Tick]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._is_busy = False

    async def run(self, write: Callable[[], T]) -> T:
        """Run any other write on the same thread, so writes never wait for each other's lock."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, write)

    async def save(self, batch: Batch) -> Tick:
        """Save a hosted match's batch, and return once it is durable."""
        saved: asyncio.Future[Tick] = asyncio.get_running_loop().create_future()
        self._queued.append((batch, saved))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await saved

    async def _drain(self) -> None:
        while self._queued:
            if self._is_busy:  # a transaction costs as much as several moves, so let more share it
                await asyncio.sleep(_LINGER_S)
            group, self._queued = self._queued, []
            outcomes = await self.run(partial(self._write, [batch for batch, _ in group]))
            self._is_busy = len(group) + len(self._queued) > 1
            for (_, saved), outcome in zip(group, outcomes, strict=True):
                if saved.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    saved.set_exception(outcome)
                else:
                    saved.set_result(outcome)

    def _write(self, batches: list[Batch]) -> list[Tick | Exception]:
        try:
            tick = self._store.save(batches)
        except Exception as error:
            if isinstance(error, DatabaseFailed) or len(batches) == 1:
                return [error] * len(batches)
            half = len(batches) // 2  # only the batch at fault fails
            return self._write(batches[:half]) + self._write(batches[half:])
        assert tick is not None
        return [tick] * len(batches)

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._thread.shutdown()
