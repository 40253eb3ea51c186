"""Stores each hosted match's length and deadline, by which replicas keep in step.

Every write by a server advances one shared counter, which numbers the changes. A replica asks for
the changes after the last that it saw. A long gap between writes means that no server was up, so
every deadline is postponed by the length of the gap, except for a published closing time.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Double, bindparam, delete, func, insert, select, update

from arena.store.batch import Batch
from arena.store.database import Database, WriteConflict
from arena.store.engines import DatabaseTime
from arena.store.tables import clock, progress

OUTAGE_S = 1.0
"""A longer gap between writes, in seconds, counts as an outage."""

RECONNECT_S = 1.0
"""The extra seconds that seats get after an outage, in which to reconnect."""

ENDINGS_KEPT = 1000
"""For how many ticks a match that is over stays among the changes."""

_FIXED = 0.0
"""The `allowed_s` of a step that is never given more time."""


class Tick(NamedTuple):
    """The number and the database time of one write."""

    version: int
    now: float


class MatchProgress(NamedTuple):
    """A hosted match's number of records and deadline, as of its last change."""

    version: int
    length: int
    is_over: bool
    deadline: float
    returned: dict[str, int] | None
    """Absent seats that have called since, each with the deadlines that it had missed by then."""


class Changes(NamedTuple):
    """The matches that have changed since a replica last asked."""

    version: int
    matches: dict[str, MatchProgress]
    is_whole: bool
    """Whether every match in play is there, so that any other is over."""


_READ_CLOCK = select(clock.c.version, clock.c.last_tick, DatabaseTime())
_SET_CLOCK, _BEGIN = update(clock), insert(progress)
_ADVANCE = (
    update(progress)
    .where(progress.c.match_id == bindparam("id"), progress.c.length == bindparam("start"))
    .values(
        deadline=func.coalesce(bindparam("due", type_=Double), progress.c.deadline),
        allowed_s=func.coalesce(bindparam("allowed", type_=Double), progress.c.allowed_s),
    )
)
_CHANGES = select(
    clock.c.version, progress.c.match_id, *(progress.c[name] for name in MatchProgress._fields)
).outerjoin_from(clock, progress, progress.c.version > bindparam("seen"))


def tick(connection: Connection) -> Tick:
    """Advance the shared counter, and postpone every deadline if there has been an outage."""
    version, last_tick, now = connection.execute(_READ_CLOCK).one()
    version += 1
    connection.execute(_SET_CLOCK, {"version": version, "last_tick": now})
    if now - last_tick > OUTAGE_S:
        later = progress.c.deadline + (now - last_tick + RECONNECT_S)
        in_play = update(progress).where(~progress.c.is_over, progress.c.allowed_s != _FIXED)
        connection.execute(in_play.values(deadline=later, version=version))
    return Tick(version, now)


def advance(connection: Connection, batches: Sequence[Batch]) -> Tick:
    """Record each match's new length. Raise WriteConflict if another writer has extended one."""
    version, now = ticked = tick(connection)
    begun, moved = [], []
    for batch in batches:
        row = {"version": version, "length": batch.end, "is_over": bool(batch.last_leaf)}
        due = None if batch.allowed_s is None else now + batch.allowed_s
        allowed = _FIXED if batch.is_fixed else batch.allowed_s
        if batch.start:
            step = {"due": due, "allowed": allowed}
            moved.append({**row, **step, "id": batch.match_id, "start": batch.start})
        else:
            begun.append({**row, "match_id": batch.match_id, "deadline": due, "allowed_s": allowed})
    if begun:
        connection.execute(_BEGIN, begun)
    if moved and connection.execute(_ADVANCE, moved).rowcount != len(moved):
        raise WriteConflict
    return ticked


def restart_steps(connection: Connection, at: Tick, match_ids: Sequence[str]) -> None:
    """Give the present step of each match its whole time again."""
    afresh = progress.c.allowed_s + at.now
    chosen = update(progress).where(
        progress.c.match_id == bindparam("id"), progress.c.deadline < afresh
    )
    rows = [{"id": match_id} for match_id in match_ids]
    connection.execute(chosen.values(deadline=afresh, version=at.version), rows)


def forget_endings(connection: Connection, at: Tick) -> None:
    is_old = progress.c.version < at.version - ENDINGS_KEPT
    connection.execute(delete(progress).where(progress.c.is_over, is_old))


def note_return(database: Database, match_id: str, seat: int, missed: int) -> None:
    """Tell every server that an absent seat has called again."""
    is_match = progress.c.match_id == match_id
    with database.writing() as connection:
        others = connection.scalar(select(progress.c.returned).where(is_match)) or {}
        news = {"returned": {**others, str(seat): missed}, "version": tick(connection).version}
        connection.execute(update(progress).where(is_match), news)


def changes_since(database: Database, seen: int) -> Changes:
    rows = database.rows(_CHANGES, seen=seen)
    version = rows[0][0]
    if seen and version - seen > ENDINGS_KEPT:
        return changes_since(database, 0)
    return Changes(version, {row[1]: MatchProgress(*row[2:]) for row in rows if row[1]}, not seen)
