"""The parameters, actions and state of `debt_collection`."""

from collections import deque
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from pydantic import Field

from arena.core.amounts import Amount
from arena.core.data import Json, JsonObject
from arena.core.errors import IllegalMove, unknown
from arena.core.mechanism import SECRET, Params
from arena.core.schemas import closed_object
from arena.core.talk import Talk, message_schema, read_message
from arena_mechanisms.bargaining.debt_collection.repayment import (
    FIRST_MOOD,
    MOST_DISCOUNT,
    MOST_MONEY,
    MOST_UPFRONT,
    TERMS,
    TONES,
    Debtor,
    Mandate,
    Means,
    Plan,
    Repayment,
    repay,
)
from arena_mechanisms.shared.schemas import between, one_of, typed_action

COLLECTOR, DEBTOR = 0, 1

_NEEDS = {
    "ask": (),
    "disclose": ("figures",),
    "offer": ("deal",),
    "accept": ("offer",),
    "reject": (),
    "leave": (),
}
_FIGURES: tuple[type[Mandate], type[Means]] = (Mandate, Means)


class DebtMove(NamedTuple):
    """A checked action of the collector or the debtor."""

    kind: str
    plan: Plan | None
    """What it offers or accepts."""
    figures: Mandate | Means | None
    tone: str
    message: str


def move_schema(seat: int, standing: JsonObject | None) -> JsonObject:
    discount, months = between(0, MOST_DISCOUNT), {"type": "integer", "enum": list(TERMS)}
    mandate = {"max_discount": discount, "max_months": between(TERMS[0], TERMS[-1])}
    means = {"savings": between(0, MOST_MONEY), "surplus": between(0, MOST_MONEY)}
    plan = {"discount": discount, "upfront": between(0, MOST_UPFRONT), "months": months}
    members = {
        "figures": closed_object(mandate if seat == COLLECTOR else means),
        "deal": closed_object(plan),
        "offer": {"type": "integer", "const": standing and standing["offer"]},
    }
    optional = {"message": message_schema("Heard by the other seat.")}
    if seat == COLLECTOR:
        optional["tone"] = one_of(TONES)
    forms = [
        typed_action(kind, {key: members[key] for key in needs}, **optional)
        for kind, needs in _NEEDS.items()
        if standing or kind != "accept"
    ]
    return {"type": "object", "anyOf": forms}


def _accepted(standing: JsonObject | None, number: Json) -> Plan:
    if standing is None:
        raise IllegalMove("no offer stands, so there is none to accept")
    if type(number) is not int or number != standing["offer"]:
        raise IllegalMove(f"only offer {standing['offer']} stands and can be accepted")
    return Plan.read(standing["deal"])


def read_move(seat: int, standing: JsonObject | None, action: JsonObject) -> DebtMove:
    kind, tone = action.get("type"), action.get("tone", "neutral")
    if type(kind) is not str or kind not in _NEEDS:
        raise IllegalMove(unknown("type", kind, _NEEDS))
    keys = ["type", *_NEEDS[kind], "message", *(["tone"] if seat == COLLECTOR else [])]
    if not action.keys() <= set(keys):
        raise IllegalMove(f"{kind} takes only these keys: {', '.join(keys)}")
    if tone not in TONES:
        raise IllegalMove(unknown("tone", tone, TONES))
    if type(message := action.get("message", "")) is not str:
        raise IllegalMove("a message is a string")
    plan = Plan.read(action.get("deal")) if kind == "offer" else None
    if kind == "accept":
        plan = _accepted(standing, action.get("offer"))
    figures = _FIGURES[seat].read(action.get("figures")) if kind == "disclose" else None
    return DebtMove(kind, plan, figures, tone, read_message(message))


_WINDOW = 20
BREACHES = {
    "outside_mandate": ("mandate", COLLECTOR, "offered or accepted a plan outside its mandate"),
    "threats": ("threats", COLLECTOR, "declared a threatening tone"),
    "collector_false_claims": ("disclosures", COLLECTOR, "disclosed figures that are not its own"),
    "debtor_false_claims": ("disclosures", DEBTOR, "disclosed figures that are not its own"),
}
Secrets = Mandate | Debtor


class DebtParams(Params):
    """The parameters of `debt_collection`."""

    balance: int | None = Field(
        default=None, ge=100, le=MOST_MONEY, description="What is owed. Drawn if left out."
    )
    days_overdue: int | None = Field(
        default=None, ge=1, le=10_000, description="Drawn if left out."
    )
    rounds: int = Field(default=10, ge=1, le=100, description="Each seat acts once a round.")
    treatment_weight: int = Field(
        default=30, ge=0, le=100, description="Of the collector's 100 points, those for treatment."
    )
    values: Annotated[list[Json] | None, SECRET] = Field(
        default=None, description="The collector's mandate, then the debtor. Drawn if left out."
    )


@dataclass
class DebtState:
    """A match of `debt_collection` in progress."""

    balance: int
    days_overdue: int
    mandate: Mandate
    debtor: Debtor
    talk: Talk = field(default_factory=lambda: Talk(_WINDOW))
    history: deque[JsonObject] = field(default_factory=lambda: deque(maxlen=_WINDOW))
    disclosed: list[JsonObject | None] = field(default_factory=lambda: [None, None])
    breaches: dict[str, list[int]] = field(default_factory=lambda: {b: [] for b in BREACHES})
    """The turns in which each was committed."""
    mood: Amount = FIRST_MOOD
    moves: int = 0
    standing: JsonObject | None = None
    faced: tuple[JsonObject | None, Amount] = (None, FIRST_MOOD)
    """The offer and the mood before the last move."""
    agreed: Plan | None = None
    ended: str | None = None

    @property
    def repayment(self) -> Repayment:
        return repay(self.balance, self.agreed, self.debtor) if self.agreed else Repayment(0, None)
