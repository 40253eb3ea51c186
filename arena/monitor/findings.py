"""What a monitor says after one look at an arena."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from arena.core.data import JsonObject

MonitorStatus = Literal["ok", "unreachable", "suspect", "forked"]


@dataclass(frozen=True)
class Finding:
    kind: str
    detail: str
    evidence: str | None = None
    """The file that proves it. Without one, it is only a suspicion."""
    match_id: str | None = None


class UnprovableFault(Exception):
    """The arena cannot be followed further, and what it did proves nothing to anyone else."""

    def __init__(self, kind: str, detail: str) -> None:
        self.finding = Finding(kind, detail)


@dataclass
class PollResult:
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
    """What is worth knowing, and is held against nobody."""

    @property
    def status(self) -> MonitorStatus:
        if any(finding.evidence for finding in self.findings):
            return "forked"
        if self.findings:
            return "suspect"
        return "unreachable" if self.unreachable else "ok"

    def to_json(self) -> JsonObject:
        return {"status": self.status, **asdict(self)}
