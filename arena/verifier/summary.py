"""Adds up the reports on many files."""

from collections import Counter
from dataclasses import dataclass, field

from arena.verifier.report import Report, Status


@dataclass
class Summary:
    """The totals over many reports. Only a match's id and last hash are kept of each."""

    statuses: Counter[Status] = field(default_factory=Counter)
    with_findings: int = 0
    operator_only: int = 0
    duplicates: int = 0
    _experiments: set[Status] = field(default_factory=set)
    _heads: dict[str, str] = field(default_factory=dict)
    _transcripts: set[str] = field(default_factory=set)

    def add(self, report: Report) -> bool:
        """Count a report, and say whether its match was counted before.

        A second, different ending of a match proves a fork, so that report is made invalid.
        """
        if report.kind == "experiment":
            self._experiments.add(report.status)
            return False
        is_duplicate = False
        if report.match_id and report.head and report.status is not Status.INVALID:
            if self._heads.setdefault(report.match_id, report.head) != report.head:
                report.status = Status.INVALID
                report.cause = "the arena signed another history of this match in an earlier file"
            elif report.kind == "transcript":
                is_duplicate = report.match_id in self._transcripts
                self._transcripts.add(report.match_id)
                self.duplicates += is_duplicate
                self.operator_only += report.operator_only and not is_duplicate
        self.statuses[report.status] += 1
        self.with_findings += bool(report.findings)
        return is_duplicate

    def has_seen(self, match_id: str) -> bool:
        return match_id in self._heads

    @property
    def worst(self) -> Status:
        return max({*self.statuses, *self._experiments}, key=list(Status).index)
