"""The heartbeat transaction, by which a replica renews its lease and learns what work is due.

In one transaction, a replica records that it is alive, takes over the jobs of replicas that have
died, and finds the matches whose deadline has passed.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import (
    Connection,
    Double,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from arena.store.batch import Job
from arena.store.database import Database
from arena.store.progress import Tick, forget_endings, restart_steps, tick
from arena.store.tables import duties, progress, replicas

LEASE_S = 6.0
"""A replica that sends no heartbeat for this many seconds loses its jobs."""


class Heartbeat(NamedTuple):
    """The report that a replica sends in one heartbeat."""

    replica: str
    kinds: Collection[str] = ()
    """The kinds of job that the replica can run."""
    known: Collection[str] = ()
    """The ids of the jobs that the replica has started."""
    done: Collection[str] = ()
    stalled: Collection[str] = ()
    """Matches in which a write failed, so that a seat may have lost time."""


class HeartbeatResult(NamedTuple):
    """The time, the new jobs and the due matches that one heartbeat returns."""

    now: float
    has_peers: bool
    jobs: list[Job]
    """The jobs that the replica holds and has not started."""
    due: list[str]
    """The matches whose deadline has passed."""
    next_deadline: float | None


_ME, _NOW = bindparam("me", type_=Text), bindparam("now", type_=Double)
_EXPIRE = delete(replicas).where((replicas.c.id == _ME) | (replicas.c.last_beat < bindparam("old")))
_REGISTER, _COUNT = insert(replicas), select(func.count()).select_from(replicas)
_FINISH = delete(duties).where(duties.c.id == bindparam("job"))
_HELD_OR_ORPHANED = select(duties.c.id, duties.c.kind, duties.c.holder).where(
    (duties.c.holder == _ME) | duties.c.holder.not_in(select(replicas.c.id))
)
# A match with called agents is expired only by the replica that calls them, since only that
# replica knows whether they have had their full time.
_DUE = select(progress.c.match_id).where(
    ~progress.c.is_over,
    progress.c.deadline <= _NOW,
    ~exists().where(duties.c.id == progress.c.match_id, duties.c.holder != _ME),
)
_NEXT_DEADLINE = select(func.min(progress.c.deadline)).where(
    ~progress.c.is_over, progress.c.deadline > _NOW
)


def send_heartbeat(database: Database, sent: Heartbeat) -> HeartbeatResult:
    """Run the heartbeat transaction."""
    with database.writing() as connection:
        at = tick(connection)
        connection.execute(_EXPIRE, {"me": sent.replica, "old": at.now - LEASE_S})
        connection.execute(_REGISTER, {"id": sent.replica, "last_beat": at.now})
        if sent.done:
            connection.execute(_FINISH, [{"job": each} for each in sent.done])
        if sent.stalled:
            restart_steps(connection, at, list(sent.stalled))
        forget_endings(connection, at)
        to_begin = _take_jobs(connection, at, sent)
        return HeartbeatResult(
            at.now,
            connection.execute(_COUNT).scalar_one() > 1,
            to_begin,
            list(connection.scalars(_DUE, {"me": sent.replica, "now": at.now})),
            connection.scalar(_NEXT_DEADLINE, {"now": at.now}),
        )


def _take_jobs(connection: Connection, at: Tick, sent: Heartbeat) -> list[Job]:
    taken = []
    for job_id, kind, holder in connection.execute(_HELD_OR_ORPHANED, {"me": sent.replica}).all():
        if kind not in sent.kinds or job_id in sent.known:
            continue
        is_this = duties.c.id == job_id
        if holder != sent.replica:
            connection.execute(update(duties).where(is_this).values(holder=sent.replica))
            restart_steps(connection, at, [job_id])  # the agent will be asked again
        taken.append(Job(*connection.execute(select(duties).where(is_this)).one()))
    return taken


def leave(database: Database, replica: str, done: Collection[str]) -> None:
    """Remove a replica that is shutting down, so that others take over its jobs at once."""
    with database.writing() as connection:
        connection.execute(delete(replicas).where(replicas.c.id == replica))
        if done:
            connection.execute(_FINISH, [{"job": each} for each in done])
