"""What the verifier says."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from arena.core.data import Json, JsonObject
from arena.ledger.merkle import Span


class Verdict(StrEnum):
    HOLDS = "holds"
    """Everything in the stated domain was checked."""
    VIOLATED = "violated"
    NO_VIOLATION_FOUND = "no_violation_found"
    """Only part was searched, which proves nothing."""
    NOT_CHECKABLE = "not_checkable"


class Status(StrEnum):
    """Listed from best to worst."""

    VALID = "valid"
    INCOMPLETE = "incomplete"
    UNREADABLE = "unreadable"
    INVALID = "invalid"


ValuesSource = Literal["dealt", "given", "committed", "reported"]
Guard = Literal["arena", "seat", "nobody"]


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    detail: str
    seat: int | None = None
    witness: JsonObject | None = None
    values: ValuesSource | None = None
    """Where the values behind a judgement came from."""

    def to_json(self) -> JsonObject:
        fields = {**vars(self), "verdict": self.verdict.value}
        return {key: value for key, value in fields.items() if value is not None}

    def __str__(self) -> str:
        seat = "" if self.seat is None else f" (seat {self.seat})"
        return f"{self.name}{seat}: {self.verdict}. {self.detail}"


@dataclass
class SeatReport:
    seat: int
    name: str
    via: str
    signed: bool
    """False means witnessed: its moves rest on the operator's word."""
    key: str | None
    values: ValuesSource
    moves: int = 0
    held_back: int = 0
    defaults: int = 0
    repaired: int = 0
    extracted: int = 0
    """Moves that a model read out of the seat's prose."""
    failures: dict[str, int] = field(default_factory=dict)
    """Refused replies and lost turns: form, rules, guard, transport, provider, error, timeout."""
    account: str | None = None
    utility: Json = None
    """Where this copy, or the evidence given with it, shows the seat's values and its share."""
    guard: Guard = "nobody"
    """Who kept it from moves that risk a loss: the arena, its client by its own word, or nobody."""
    notes_withheld: bool = False
    """The file lacks some notes, so `repaired`, `extracted` and `failures` may be too low."""


class SignedLog(NamedTuple):
    """What a checkpoint, and the proofs under it, say of a log."""

    checkpoint: str
    key: str
    origin: str
    subtrees: dict[Span, bytes]


@dataclass(repr=False)
class Report:
    status: Status
    cause: str | None = None
    """Why the status is not `valid`."""
    checks: list[Check] = field(default_factory=list)
    kind: Literal["transcript", "agreement", "experiment", "evidence"] = "transcript"
    match_id: str | None = None
    head: str | None = None
    mechanism: str | None = None
    seats: list[SeatReport] = field(default_factory=list)
    operator_only: bool = False
    """No seat signed with a key other than the arena's."""
    opener_knew_secrets: bool = False
    aborted: str | None = None
    outcome: JsonObject | None = None
    terms: list[str] | None = None
    copy_of: int | None = None
    """The seat whose copy of a confidential match this is."""
    log: SignedLog | None = None
    """For comparing it with other transcripts. It is not in the JSON."""

    @property
    def findings(self) -> list[Check]:
        """What players or the mechanism did wrong, in a transcript that is not itself at fault."""
        if self.status is Status.INVALID:
            return []
        return [check for check in self.checks if check.verdict is Verdict.VIOLATED]

    def reject(self, fault: Check) -> None:
        """Make it invalid, on evidence that came from outside the file."""
        self.status, self.cause = Status.INVALID, fault.detail
        self.outcome = self.terms = None
        self.checks.append(fault)

    def seat(self, number: int) -> SeatReport:
        """A seat's own copy of a confidential match may show no other."""
        return {each.seat: each for each in self.seats}[number]

    def check(self, name: str, seat: int | None = None) -> Check:
        for check in self.checks:
            if (check.name, check.seat) == (name, seat):
                return check
        raise KeyError((name, seat))

    def to_json(self) -> JsonObject:
        return {
            **{name: value for name, value in vars(self).items() if name != "log"},
            "status": self.status.value,
            "checks": [check.to_json() for check in self.checks],
            "seats": [asdict(seat) for seat in self.seats],
        }

    def __bool__(self) -> bool:
        """True only when valid, so that `if arena.verify(...)` cannot pass a forgery."""
        return self.status is Status.VALID

    def __repr__(self) -> str:
        headline = f"{self.status}: {self.cause}" if self.cause else self.status.value
        return "\n".join([headline, *(f"  {check}" for check in self.checks)])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
