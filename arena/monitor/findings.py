"""The result of one poll of an arena."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from arena.core.data import JsonObject

MonitorStatus = Literal["ok", "unreachable", "suspect", "forked"]


@dataclass(frozen=True)
class Finding:
    """One fault that the monitor found in an arena."""

    kind: str
    detail: str
    evidence: str | None = None
    """The file that proves it. Without one, it is only a suspicion."""
    match_id: str | None = None


class UnprovableFault(Exception):
    """The error for a fault that stops the monitor, but cannot be proved to others."""

    def __init__(self, kind: str, detail: str) -> None:
        self.finding = Finding(kind, detail)


@dataclass
class PollResult:
    """The state of an arena's log after one poll, with any faults found."""

    url: str
    time: str
    key: str | None = None
    log: str | None = None
    size: int = 0
    """Leaves that have been read, and checked against a signed root."""
    open_matches: int = 0
    overdue_matches: int = 0
    unreachable: str | None = None
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Facts that are worth knowing, but are not faults."""

    @property
    def status(self) -> MonitorStatus:
        if any(finding.evidence for finding in self.findings):
            return "forked"
        if self.findings:
            return "suspect"
        return "unreachable" if self.unreachable else "ok"

    def to_json(self) -> JsonObject:
        return {"status": self.status, **asdict(self)}
