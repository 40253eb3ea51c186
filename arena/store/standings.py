"""Stores running totals of finished matches, so that pages stay fast as the store grows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from sqlalchemy import Connection, Table, func, insert, literal, select, update

from arena.core.data import JsonObject
from arena.store.database import Database
from arena.store.store import LIVE
from arena.store.tables import appearances, boards, matches, ruling_counts, rulings, tallies

RATED = "rated"

_WAITING = "waiting"
_ENROLLED_AT_ONCE = 5000


class ConductCounts(NamedTuple):
    """Counts of an agent's results and conduct, in one match or in many."""

    won: int = 0
    drawn: int = 0
    lost: int = 0
    moves: int = 0
    defaults: int = 0
    reports: int = 0
    """Sealed bids or rankings that could be compared with the seat's true values."""
    truthful: int = 0
    judged: int = 0
    """Seats whose rationality could be checked."""
    breaches: int = 0
    kept: int = 0
    broken: int = 0

    @classmethod
    def total(cls, parts: Iterable["ConductCounts"]) -> Self:
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def matches(self) -> int:
        return self.won + self.drawn + self.lost


class AgentRecord(NamedTuple):
    """An agent's counts in one mechanism."""

    agent: str
    mechanism: str
    identity: JsonObject
    tally: ConductCounts


class Ruling(NamedTuple):
    """The decision on whether a finished match is rated, with what it adds to the totals."""

    leaf: int
    mechanism: str
    ruling: str
    """RATED, or the reason why the match is not rated."""
    result: JsonObject | None = None
    standings: Sequence[AgentRecord] = ()


class EndedMatch(NamedTuple):
    """A match that has ended and is waiting for a ruling."""

    leaf: int
    listing: JsonObject


class Appearance(NamedTuple):
    """One rated match of an agent, with the agent's counts in it."""

    leaf: int
    listing: JsonObject
    tally: ConductCounts


class StoredBoard(NamedTuple):
    """A fitted leaderboard as it is stored."""

    rated: int
    """How many rated matches there were when it was fitted."""
    board: JsonObject


_LAST_ENROLLED = select(func.coalesce(func.max(rulings.c.leaf), -1)).scalar_subquery()
# Leaves are committed in order, so no match can appear behind the last that was enrolled.
# A private match is never enrolled, since even its being counted would show that it was played.
_IS_NEW = (matches.c.leaf > _LAST_ENROLLED) & (matches.c.disclosure == "public")


class Standings:
    """Reads and writes the totals behind leaderboards and agents' pages.

    Every method blocks. If two processes race, one may get WriteConflict and change nothing.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def enrol(self) -> None:
        """Put every new public match on the waiting list."""
        new = select(matches.c.leaf, matches.c.mechanism, literal(_WAITING)).where(_IS_NEW)
        some = new.order_by(matches.c.leaf).limit(_ENROLLED_AT_ONCE)
        while self._database.rows(new.limit(1)):
            self._database.write(insert(rulings).from_select(["leaf", "mechanism", "ruling"], some))

    def due(
        self, mechanisms: Collection[str], but: Collection[int], limit: int
    ) -> list[EndedMatch]:
        """Return waiting matches that have ended, leaving out those whose leaves are in `but`."""
        query = (
            select(rulings.c.leaf, matches.c.listing)
            .join(matches, matches.c.leaf == rulings.c.leaf)
            .where(rulings.c.ruling == _WAITING, rulings.c.mechanism.in_(mechanisms))
            .where(matches.c.status.not_in(LIVE), rulings.c.leaf.not_in(but))
        )
        return [EndedMatch(*row) for row in self._database.rows(query.limit(limit))]

    def is_behind(self, mechanisms: Collection[str], but: Collection[int]) -> bool:
        """Whether any match has ended and has no ruling."""
        new = select(matches.c.leaf).where(
            _IS_NEW, matches.c.mechanism.in_(mechanisms), matches.c.status.not_in(LIVE)
        )
        return bool(self._database.rows(new.limit(1)) or self.due(mechanisms, but, 1))

    def record(self, made: Iterable[Ruling]) -> None:
        """Count each match, unless it has been counted. Rows are locked in one order."""
        with self._database.writing() as connection:
            in_order = sorted(made, key=lambda each: each.leaf)
            fresh = [each for each in in_order if _claim(connection, each)]
            counts = Counter((each.mechanism, each.ruling) for each in fresh)
            for (mechanism, ruling), count in sorted(counts.items()):
                key = {"mechanism": mechanism, "ruling": ruling}
                _add(connection, ruling_counts, key, {"matches": count})
            _add_standings(connection, fresh)

    def counts(self) -> dict[str, dict[str, int]]:
        """How many matches had each ruling, by mechanism."""
        counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for mechanism, ruling, count in self._database.rows(select(ruling_counts)):
            counts[mechanism][ruling] = count
        return dict(counts)

    def latest_results(self, mechanism: str, limit: int) -> list[JsonObject]:
        is_wanted = (rulings.c.ruling == RATED) & (rulings.c.mechanism == mechanism)
        query = select(rulings.c.result).where(is_wanted).order_by(rulings.c.leaf.desc())
        return self._database.column(query.limit(limit))

    def unfitted(self) -> dict[str, int]:
        """Return the number of rated matches of each mechanism whose board is out of date."""
        query = (
            select(ruling_counts.c.mechanism, ruling_counts.c.matches)
            .outerjoin(boards, boards.c.mechanism == ruling_counts.c.mechanism)
            .where(ruling_counts.c.ruling == RATED)
            .where(ruling_counts.c.matches > func.coalesce(boards.c.rated, 0))
        )
        return dict(self._database.rows(query))

    def post(self, mechanism: str, board: StoredBoard) -> None:
        """Store a board, unless another process has stored a newer one."""
        is_its = boards.c.mechanism == mechanism
        with self._database.writing() as connection:
            if connection.scalar(select(boards.c.rated).where(is_its)) is None:
                connection.execute(insert(boards), {"mechanism": mechanism, **board._asdict()})
            else:
                older = update(boards).where(is_its, boards.c.rated < board.rated)
                connection.execute(older.values(board._asdict()))

    def boards(self, mechanisms: Collection[str]) -> dict[str, StoredBoard]:
        query = select(boards).where(boards.c.mechanism.in_(mechanisms))
        return {
            row.mechanism: StoredBoard(row.rated, row.board) for row in self._database.rows(query)
        }

    def of(self, agents: Collection[str], mechanism: str | None = None) -> list[AgentRecord]:
        query = select(tallies).where(tallies.c.agent.in_(agents)).order_by(tallies.c.mechanism)
        if mechanism:
            query = query.where(tallies.c.mechanism == mechanism)
        return [
            AgentRecord(row.agent, row.mechanism, row.identity, ConductCounts(*row[3:]))
            for row in self._database.rows(query)
        ]

    def appearances(self, agent: str, before: int | None, limit: int) -> list[Appearance]:
        """An agent's rated matches, newest first."""
        query = (
            select(appearances.c.leaf, matches.c.listing, appearances.c.tally)
            .join(matches, matches.c.leaf == appearances.c.leaf)
            .where(appearances.c.agent == agent)
            .order_by(appearances.c.leaf.desc())
        )
        if before is not None:
            query = query.where(appearances.c.leaf < before)
        rows = self._database.rows(query.limit(limit))
        return [Appearance(leaf, listing, ConductCounts(**tally)) for leaf, listing, tally in rows]


def _claim(connection: Connection, made: Ruling) -> bool:
    waiting = update(rulings).where(rulings.c.leaf == made.leaf, rulings.c.ruling == _WAITING)
    return connection.execute(waiting.values(ruling=made.ruling, result=made.result)).rowcount == 1


def _add(
    connection: Connection,
    table: Table,
    key: Mapping[str, str],
    amounts: Mapping[str, int],
    **fixed: JsonObject,
) -> None:
    row = update(table).filter_by(**key)
    sums = {name: table.c[name] + amount for name, amount in amounts.items()}
    if not connection.execute(row.values(sums)).rowcount:
        connection.execute(insert(table), {**key, **amounts, **fixed})


def _add_standings(connection: Connection, fresh: Sequence[Ruling]) -> None:
    gathered: defaultdict[tuple[str, str], list[AgentRecord]] = defaultdict(list)
    seen = []
    for made in fresh:
        for each in made.standings:
            gathered[each.agent, each.mechanism].append(each)
            seen.append({"agent": each.agent, "leaf": made.leaf, "tally": each.tally._asdict()})
    for (agent, mechanism), parts in sorted(gathered.items()):
        key = {"agent": agent, "mechanism": mechanism}
        total = ConductCounts.total(part.tally for part in parts)
        _add(connection, tallies, key, total._asdict(), identity=parts[0].identity)
    if seen:
        connection.execute(insert(appearances), seen)
