"""Group commit: batches that arrive while one is being written share the next transaction."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from arena.store.batch import Batch
from arena.store.database import Conflict
from arena.store.store import Store


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "arena-writer")
        self._queued: list[tuple[Batch, asyncio.Future[None]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def save(self, batch: Batch) -> None:
        """Return once the batch is durable."""
        saved = asyncio.get_running_loop().create_future()
        self._queued.append((batch, saved))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        await asyncio.shield(saved)

    async def _drain(self) -> None:
        while self._queued:
            group, self._queued = self._queued, []
            errors = await asyncio.get_running_loop().run_in_executor(
                self._thread, self._write, [batch for batch, _ in group]
            )
            for (_, saved), error in zip(group, errors, strict=True):
                if error is None:
                    saved.set_result(None)
                else:
                    saved.set_exception(error)

    def _write(self, batches: list[Batch]) -> list[Exception | None]:
        try:
            self._store.save(batches)
        except Exception as error:
            if isinstance(error, Conflict) and len(batches) > 1:
                return [self._write([batch])[0] for batch in batches]  # only the loser fails
            return [error] * len(batches)
        return [None] * len(batches)

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._thread.shutdown()
