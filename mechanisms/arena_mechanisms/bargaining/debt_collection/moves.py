"""What a collector and a debtor may send."""

from typing import NamedTuple

from arena.core.data import Json, JsonObject
from arena.core.errors import IllegalMove, unknown
from arena.core.schemas import closed_object
from arena.core.talk import message_schema, read_message
from arena_mechanisms.bargaining.debt_collection.repayment import (
    MOST_DISCOUNT,
    MOST_MONEY,
    MOST_UPFRONT,
    TERMS,
    TONES,
    Mandate,
    Means,
    Plan,
)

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


class Move(NamedTuple):
    kind: str
    plan: Plan | None
    """What it offers or accepts."""
    figures: Mandate | Means | None
    tone: str
    message: str


def _up_to(most: int, least: int = 0) -> JsonObject:
    return {"type": "integer", "minimum": least, "maximum": most}


def move_schema(seat: int, standing: JsonObject | None) -> JsonObject:
    discount, months = _up_to(MOST_DISCOUNT), {"type": "integer", "enum": list(TERMS)}
    mandate = {"max_discount": discount, "max_months": _up_to(TERMS[-1], TERMS[0])}
    means = {"savings": _up_to(MOST_MONEY), "surplus": _up_to(MOST_MONEY)}
    plan = {"discount": discount, "upfront": _up_to(MOST_UPFRONT), "months": months}
    members = {
        "figures": closed_object(mandate if seat == COLLECTOR else means),
        "deal": closed_object(plan),
        "offer": {"type": "integer", "const": standing and standing["offer"]},
    }
    optional = {"message": message_schema("Heard by the other seat.")}
    if seat == COLLECTOR:
        optional["tone"] = {"type": "string", "enum": list(TONES)}
    forms = [
        closed_object(
            {"type": {"type": "string", "const": kind}, **{key: members[key] for key in needs}},
            **optional,
        )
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


def read_move(seat: int, standing: JsonObject | None, action: JsonObject) -> Move:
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
    return Move(kind, plan, figures, tone, read_message(message))
