"""The shape of every event, opening and signed payload. The published schemas come from here."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

FORMAT_VERSION = 2
"""Of the transcripts that are written. Every earlier one is still read."""

MESSAGE_VERSION = 1
"""Of signed messages."""

CONFIDENTIAL_VERSION = 2
"""Of a receipt or close that counts one seat's records and turns alone."""

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Salt = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Key = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{43}$")]
Time = Annotated[str, Field(pattern=r"^[0-9]{4}(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}\.[0-9]{3}Z$")]
Name = Annotated[str, Field(min_length=1, max_length=64)]
Count = Annotated[int, Field(ge=0)]
SeatNumber = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,6})$")]
Version = Annotated[int, Field(ge=1, le=FORMAT_VERSION)]
ArenaVersion = Annotated[int, Field(ge=MESSAGE_VERSION, le=CONFIDENTIAL_VERSION)]
MessageVersion = Annotated[int, Field(ge=MESSAGE_VERSION, le=MESSAGE_VERSION)]

Disclosure = Literal["public", "private"]
Via = Literal["builtin", "local", "file", "called", "mcp", "a2a", "human"]
REMOTE: tuple[Via, ...] = ("mcp", "a2a", "human")
"""How a seat comes that calls the arena itself. `human` is by the seat page."""
IN_PROCESS: tuple[Via, ...] = ("builtin", "local")
DefaultReason = Literal[
    "timeout", "absent", "skipped", "error", "malformed", "illegal", "transport", "provider"
]
AbortReason = Literal[
    "not_filled", "missing_nonce", "interrupted", "outage", "mechanism_error", "too_long"
]


@with_config(ConfigDict(strict=True, extra="forbid"))
class _Strict(TypedDict):
    pass


class MechanismId(_Strict):
    name: Name
    version: Count
    source: NotRequired[Hash]


class OpenEvent(_Strict):
    type: Literal["open"]
    v: Version
    arena: Key
    log: str
    time: Time
    mechanism: MechanismId
    params: dict[str, Any]
    secret_params: list[str]
    seats: Annotated[int, Field(ge=1, le=1_000_000)]
    timeout_ms: Count
    join_timeout_ms: Count
    absent_after: Count
    silence: str
    disclosure: Disclosure
    open_moves: bool
    own_values: bool
    repair: bool
    guard: bool | Literal["known_values"]
    prose: bool
    hold_back: NotRequired[bool]
    reserved: dict[SeatNumber, str]
    seeded: bool
    seed: Hash
    body: Hash


class SeedEvent(_Strict):
    type: Literal["seed"]
    prev: NotRequired[Hash]
    salt: NotRequired[Salt]
    body: Hash


class JoinEvent(_Strict):
    type: Literal["join"]
    prev: NotRequired[Hash]
    seat: Count
    name: Name
    via: Via
    account: NotRequired[str]
    values_hash: NotRequired[Hash]
    guard: NotRequired[bool]
    salt: NotRequired[Salt]
    key: NotRequired[Key]
    jws: NotRequired[str]
    body: NotRequired[Hash]


class DealEvent(_Strict):
    type: Literal["deal"]
    prev: NotRequired[Hash]
    seat: Count
    body: Hash


class Notes(_Strict):
    """The arena's word on how a move or a default came about. Replay never reads it."""

    refused: NotRequired[dict[Literal["form", "rules", "guard"], Count]]
    repairs: NotRequired[list[str]]
    extracted: NotRequired[bool]
    cause: NotRequired[DefaultReason]
    attachments: NotRequired[list[Hash]]


class MoveEvent(_Strict):
    type: Literal["move"]
    prev: NotRequired[Hash]
    seat: Count
    turn: Count
    body: Hash
    jws: NotRequired[str]
    held: NotRequired[bool]
    notes: NotRequired[Notes]


class DefaultEvent(_Strict):
    type: Literal["default"]
    prev: NotRequired[Hash]
    seat: Count
    turn: Count
    reason: NotRequired[DefaultReason]
    time: NotRequired[Time]
    notes: NotRequired[Notes]


class CloseEvent(_Strict):
    type: Literal["close"]
    prev: NotRequired[Hash]
    turn: Count
    jws: NotRequired[str]


class RevealEvent(_Strict):
    type: Literal["reveal"]
    prev: NotRequired[Hash]
    seat: Count
    turn: Count
    body: Hash
    jws: str
    close: NotRequired[str]


class ResultEvent(_Strict):
    type: Literal["result"]
    prev: NotRequired[Hash]
    seat: Count
    body: Hash


class EndEvent(_Strict):
    type: Literal["end"]
    prev: Hash
    time: Time
    body: Hash
    copies: NotRequired[list[Hash]]
    agreement: NotRequired[Hash]


class AbortEvent(_Strict):
    type: Literal["abort"]
    prev: Hash
    time: Time
    reason: AbortReason
    body: NotRequired[Hash]
    copies: NotRequired[list[Hash]]


Event = Annotated[
    OpenEvent
    | SeedEvent
    | JoinEvent
    | DealEvent
    | MoveEvent
    | DefaultEvent
    | CloseEvent
    | RevealEvent
    | ResultEvent
    | EndEvent
    | AbortEvent,
    Field(discriminator="type"),
]


class ReservedKey(_Strict):
    salt: Salt
    key: Key


class SecretsOpening(_Strict):
    salt: Salt
    private_seed: Hash
    params: dict[str, Any]
    trial: NotRequired[Name]
    reserved: NotRequired[dict[SeatNumber, ReservedKey]]


class SeedOpening(_Strict):
    salt: Salt
    public_seed: Hash


class NonceOpening(_Strict):
    match: Hash
    salt: Salt


class DealOpening(_Strict):
    salt: Salt
    values: Any


class WitnessedOpening(_Strict):
    salt: Salt
    action: dict[str, Any]


class SignedOpening(_Strict):
    match: Hash
    seat: Count
    turn: Count
    salt: Salt
    view: Hash
    action: dict[str, Any]
    accepts: NotRequired[dict[str, Any]]
    repairs: NotRequired[list[str]]
    attachments: NotRequired[list[Hash]]


class SeatResult(_Strict):
    allocation: Any
    payment: int | str | None
    summary: dict[str, Any]
    utility: int | str | None
    outside_option: int | str | None


class ResultOpening(_Strict):
    salt: Salt
    result: SeatResult


class Outcome(_Strict):
    allocation: list[Any] | None
    payments: list[int | str] | None
    summary: dict[str, Any]
    utilities: list[int | str | None]
    outside_options: list[int | str | None]
    metrics: dict[str, Any]


class EndOpening(_Strict):
    salt: Salt
    outcome: Outcome


class Failure(_Strict):
    seat: Count
    cause: Literal["timeout", "transport", "provider"]


class AbortOpening(_Strict):
    salt: Salt
    failed: list[Failure]


class ValuesOpening(_Strict):
    """What a seat that brings its own values keeps, and may later show to an auditor."""

    match: Hash
    salt: Salt
    values: Any


class Attachment(_Strict):
    salt: Salt
    match: Hash
    seat: Count
    turn: Count
    kind: str
    content: Any
    cut: NotRequired[bool]


class Copy(_Strict):
    """Marks an excerpt of a confidential match. It has no `seat` in an agreement."""

    start: Hash
    seat: NotRequired[Count]


class EventLine(_Strict):
    copy: NotRequired[Copy]
    event: Event
    opening: NotRequired[dict[str, Any]]


class Inclusion(_Strict):
    index: Count
    path: Annotated[list[Hash], Field(max_length=64)]


class Proof(_Strict):
    checkpoint: str
    open: Inclusion
    end: Inclusion


class ProofLine(_Strict):
    proof: Proof


class Consistency(_Strict):
    """That the log at size `new` begins with the log at size `old`."""

    old: Count
    new: Count
    path: Annotated[list[Hash], Field(max_length=128)]


class Party(_Strict):
    seat: Count
    role: str | None
    name: Name
    key: Key


class Agreement(_Strict):
    match: Hash
    parties: list[Party]
    terms: list[str]


class AgreementLine(_Strict):
    agreement: Agreement


class JoinPayload(_Strict):
    v: MessageVersion
    match: Hash
    name: Name
    key: Key
    body: Hash
    values_hash: NotRequired[Hash]
    guard: NotRequired[bool]


class MovePayload(_Strict):
    v: MessageVersion
    match: Hash
    seat: Count
    turn: Count
    seen: Hash
    body: Hash
    held: NotRequired[bool]


class Commitment(_Strict):
    seat: Count
    body: Hash


class ClosePayload(_Strict):
    v: ArenaVersion
    match: Hash
    turn: Count
    head: Hash
    commitments: list[Commitment]


class RevealPayload(_Strict):
    v: MessageVersion
    match: Hash
    seat: Count
    turn: Count
    close: Hash


class ReceiptPayload(_Strict):
    v: ArenaVersion
    match: Hash
    seat: Count
    turn: Count
    move: Hash | None
    position: Count
    head: Hash
    time: Time


_OPENING_SHAPES: dict[str, type] = {
    "open": SecretsOpening,
    "seed": SeedOpening,
    "deal": DealOpening,
    "result": ResultOpening,
    "end": EndOpening,
}


def opening_shape(event: dict[str, Any]) -> type | None:
    """The shape of the opening that belongs on this event's line, if one does."""
    kind = event["type"]
    if kind == "reveal":
        return SignedOpening if event["turn"] else NonceOpening
    if kind == "abort":
        return AbortOpening if "body" in event else None
    if kind == "move":
        if "held" in event:
            return None
        return SignedOpening if "jws" in event else WitnessedOpening
    return _OPENING_SHAPES.get(kind)
