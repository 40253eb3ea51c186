"""Coordinates this server with the other replicas that share its database."""

import asyncio
import logging
import math
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from arena.core.data import JsonObject
from arena.core.errors import Unavailable
from arena.store.batch import Job
from arena.store.database import Database
from arena.store.heartbeat import LEASE_S, Heartbeat, HeartbeatResult, leave, send_heartbeat
from arena.store.writer import Writer

logger = logging.getLogger(__name__)

T = TypeVar("T")
JobHandler = Callable[[Job], Awaitable[None]]

_BEAT_EVERY_S, _IDLE_BEAT_EVERY_S, _CLOSEST_BEATS_S = 0.4, 2.0, 0.01
_LEASE_MARGIN_S = 1.0
_RETRY_S = 0.5
_HEALTH_IS_FRESH_S, _HEALTH_WITHIN_S = 0.25, 3.0


class Replica:
    """Writes this server's heartbeat, runs its background jobs, and reports deadlines.

    A job, such as calling a match's outside agents, is stored and leased to one replica. Each
    heartbeat renews the lease, takes over jobs whose lease has run out, and returns the matches
    whose deadline has passed.
    """

    def __init__(self, database: Database, writer: Writer) -> None:
        self.has_peers = False
        self.clock_offset = 0.0
        """How far the database's clock is ahead of this machine's."""
        self._database, self._writer = database, writer
        self._replica = secrets.token_hex(8)
        self._handlers: dict[str, JobHandler] = {}
        self._running_jobs: dict[str, asyncio.Task[None]] = {}
        self._done: set[str] = set()
        self._stalled: set[str] = set()
        self._lapse: asyncio.TimerHandle | None = None
        self._next_beat = math.inf
        self._hurry = asyncio.Event()
        self._is_stopped = False
        self._last_stored = -math.inf
        self._stored = asyncio.Event()

    def register_handler(self, kind: str, work: JobHandler) -> None:
        """Run jobs of this kind from now on.

        A job may be cut short, and restarted on any replica.
        """
        self._handlers[kind] = work
        self.schedule_heartbeat(0)

    def new_job(self, job_id: str, kind: str, details: JsonObject) -> Job:
        """Return a job that is leased to this replica. Store it, and then call `begin`."""
        return Job(job_id, kind, self._replica, details)

    def begin(self, job: Job) -> None:
        """Start a job, if this replica holds it and is not yet running it."""
        if (
            job.holder == self._replica
            and job.id not in self._running_jobs
            and not self._is_stopped
        ):
            self._running_jobs[job.id] = asyncio.create_task(self._do(job))

    async def _do(self, job: Job) -> None:
        try:
            await retry_while_unavailable(partial(self._handlers[job.kind], job))
        except Exception:
            logger.exception("%s %s is left undone until a restart", job.kind, job.id[:16])
        else:
            self._done.add(job.id)

    def mark_stalled(self, match_id: str) -> None:
        """Note that a change could not be stored, so that the match's step gets its full time
        again.
        """
        self._stalled.add(match_id)

    def schedule_heartbeat(self, deadline: float) -> None:
        """Bring the next heartbeat forward to `deadline`, or sooner.

        It is by the database's clock.
        """
        moment = min(deadline - self.clock_offset, time.time() + _BEAT_EVERY_S)
        if moment < self._next_beat:
            self._next_beat = moment
            self._hurry.set()

    async def beat(self) -> HeartbeatResult:
        """Write one heartbeat, and start the jobs that it returns."""
        sent = Heartbeat(
            self._replica, [*self._handlers], {*self._running_jobs}, [*self._done], [*self._stalled]
        )
        loop = asyncio.get_running_loop()
        lapse_at = loop.time() + LEASE_S - _LEASE_MARGIN_S

        def send() -> tuple[HeartbeatResult, float]:
            return send_heartbeat(self._database, sent), time.time()

        result, answered_at = await self._writer.run(send)
        self.has_peers, self.clock_offset = result.has_peers, result.now - answered_at
        self._last_stored = loop.time()
        self._stored.set()
        self._stalled.difference_update(sent.stalled)
        self._done.difference_update(sent.done)
        for job_id in sent.done:
            self._running_jobs.pop(job_id, None)
        if sent.replica == self._replica:
            if self._lapse:
                self._lapse.cancel()
            self._lapse = loop.call_at(lapse_at, self._give_up_jobs)
        for job in result.jobs:
            self.begin(job)
        return result

    async def check_health(self) -> None:
        """Raise Unavailable unless the database takes a write now, and has just refused none."""
        if asyncio.get_running_loop().time() - self._last_stored > _HEALTH_IS_FRESH_S:
            self._stored.clear()
            self.schedule_heartbeat(0)
            try:
                async with asyncio.timeout(_HEALTH_WITHIN_S):
                    await self._stored.wait()
            except TimeoutError:
                raise Unavailable("the database takes no writes") from None
        # On a full disk a heartbeat may still fit where a move does not.
        if self._database.has_failed_within(_IDLE_BEAT_EVERY_S):
            raise Unavailable("the database has just refused a write")

    def _give_up_jobs(self) -> None:
        """Stop all jobs just before their lease runs out, and go on under a new replica id."""
        for task in self._running_jobs.values():
            task.cancel()
        self._replica, self._running_jobs = secrets.token_hex(8), {}

    async def run_heartbeats(self, on_due: Callable[[HeartbeatResult], None]) -> None:
        """Write heartbeats for ever, and pass each result to `on_due`."""
        while True:
            self._next_beat = time.time() + _IDLE_BEAT_EVERY_S
            try:
                result = await self.beat()
            except Unavailable:
                self.schedule_heartbeat(math.inf)
            else:
                on_due(result)
                if result.next_deadline is not None or result.due:
                    self.schedule_heartbeat(result.next_deadline or math.inf)
            await asyncio.sleep(_CLOSEST_BEATS_S)
            await self._until_next_beat()

    async def _until_next_beat(self) -> None:
        with suppress(TimeoutError):
            while (wait_s := self._next_beat - time.time()) > 0:
                self._hurry.clear()
                async with asyncio.timeout(min(wait_s, _IDLE_BEAT_EVERY_S)):
                    await self._hurry.wait()

    def stop(self) -> None:
        self._is_stopped = True
        for task in self._running_jobs.values():
            task.cancel()

    async def finish(self) -> None:
        await asyncio.gather(*self._running_jobs.values(), return_exceptions=True)

    async def leave(self) -> None:
        """Release this replica's leases, so that others take its jobs at once."""
        if self._lapse:
            self._lapse.cancel()
        with suppress(Unavailable):
            await self._writer.run(partial(leave, self._database, self._replica, self._done))


async def retry_while_unavailable(work: Callable[[], Awaitable[T]]) -> T:
    """Run `work` again and again, for as long as it raises Unavailable."""
    while True:
        with suppress(Unavailable):
            return await work()
        await asyncio.sleep(_RETRY_S)
