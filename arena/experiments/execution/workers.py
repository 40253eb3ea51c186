"""The places where scripted matches run: this process, local processes, or a Dask cluster."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from typing import Any, Protocol

from arena.core.errors import InputError, Unavailable
from arena.experiments.execution.trials import (
    Chunk,
    ChunkResult,
    TrialRunner,
    play_chunk,
    play_in_worker,
)
from arena.referee.agents.parent_watch import end_with_parent

MAX_WORKERS = 256

_CONNECT_S = 20


class Crashed(Exception):
    """The error for a chunk whose worker died. One of its matches may or may not be the cause."""


class Workers(Protocol):
    """A pool that plays chunks of scripted matches."""

    capacity: int
    """How many chunks to have under way."""

    def submit(self, chunk: Chunk) -> Future[ChunkResult]: ...

    def result(self, future: Future[ChunkResult]) -> ChunkResult: ...


class InProcess:
    """Plays each chunk at once, in the calling process."""

    capacity = 1

    def __init__(self, runner: TrialRunner) -> None:
        self._runner = runner

    def submit(self, chunk: Chunk) -> Future[ChunkResult]:
        future: Future[ChunkResult] = Future()
        future.set_result(play_chunk(chunk, self._runner))
        return future

    def result(self, future: Future[ChunkResult]) -> ChunkResult:
        return future.result()


def _become_worker(parent: int) -> None:
    os.dup2(sys.stderr.fileno(), 1)  # what an agent prints must not spoil --json
    end_with_parent(parent)


class LocalProcesses:
    """A pool of local processes. They are never forked, so they cannot inherit the key."""

    def __init__(self, count: int) -> None:
        self.capacity, self._count = 2 * count, count
        self._pool: Any = None

    def submit(self, chunk: Chunk) -> Future[ChunkResult]:
        from loky import ProcessPoolExecutor

        while True:
            self._pool = self._pool or ProcessPoolExecutor(
                self._count, initializer=_become_worker, initargs=(os.getpid(),)
            )
            try:
                future: Future[ChunkResult] = self._pool.submit(play_in_worker, chunk)
            except BrokenExecutor:
                self.close()
            else:
                return future

    def result(self, future: Future[ChunkResult]) -> ChunkResult:
        try:
            return future.result()
        except BrokenExecutor:
            raise Crashed from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._pool = None


class DaskCluster:
    """Plays chunks on the workers of a Dask scheduler."""

    def __init__(self, address: str) -> None:
        try:
            import distributed  # an extra, and slow to load
        except ImportError:
            raise InputError("a cluster needs an extra: pip install '.[cluster]'") from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Unavailable(f"the scheduler at {address} cannot be reached: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_S)
        except TimeoutError:
            self._client.close()
            raise Unavailable(f"the scheduler at {address} has no workers") from None
        self.capacity = 2 * sum(self._client.nthreads().values())
        self._executor = self._client.get_executor(pure=False)

    def submit(self, chunk: Chunk) -> Future[ChunkResult]:
        future: Future[ChunkResult] = self._executor.submit(play_in_worker, chunk)
        return future

    def result(self, future: Future[ChunkResult]) -> ChunkResult:
        try:
            return future.result()
        except self._dask.KilledWorker:
            raise Crashed from None
        except (CancelledError, OSError):
            raise Unavailable("the cluster was lost; run the same command again") from None

    def close(self) -> None:
        self._client.close()


@contextmanager
def start_workers(count: int, cluster: str | None, runner: TrialRunner | None) -> Iterator[Workers]:
    """Yield the pool that the options ask for. Pass `runner` if this process may be the worker."""
    if runner and count == 1 and not cluster:
        yield InProcess(runner)
        return
    workers = DaskCluster(cluster) if cluster else LocalProcesses(count)
    try:
        yield workers
    finally:
        workers.close()
