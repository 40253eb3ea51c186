"""Stores assessments, so that any replica can report on one."""

from typing import NamedTuple

from sqlalchemy import insert, select, update

from arena.store.batch import Job
from arena.store.database import Database
from arena.store.tables import assessments, duties

ASSESSING = "assessment"
"""The kind of job that opens an assessment's matches."""


class Assessment(NamedTuple):
    """A series of matches that an A2A caller asked for. The series is named by its id."""

    id: str
    account: str | None
    context_id: str
    planned: int
    roles: dict[str, int]
    """Each participant's seat."""
    failure: str | None = None


class Assessments:
    """Reads and writes the stored assessments."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, assessment: Assessment, job: Job) -> None:
        with self._database.writing() as connection:
            connection.execute(insert(assessments), assessment._asdict())
            connection.execute(insert(duties), job._asdict())

    def find(self, assessment_id: str) -> Assessment | None:
        query = select(assessments).where(assessments.c.id == assessment_id)
        return next((Assessment(*row) for row in self._database.rows(query)), None)

    def fail(self, assessment_id: str, failure: str) -> None:
        chosen = update(assessments).where(assessments.c.id == assessment_id)
        self._database.write(chosen.values(failure=failure))

    def count_running(self) -> int:
        return len(self._database.rows(select(duties.c.id).where(duties.c.kind == ASSESSING)))
