"""Agents for `debt_collection`. Each can take either seat, so they can meet in any order."""

from fractions import Fraction
from math import floor
from typing import Literal

from arena import Amount, JsonObject, Stream, Turn, read_amount
from arena.core.agent import plays
from arena.core.personas import happens
from arena_agents.alternating_offers.partner import ground_given
from arena_mechanisms.bargaining.debt_collection.repayment import (
    MOST_DISCOUNT,
    MOST_UPFRONT,
    TERMS,
    Debtor,
    Mandate,
    Means,
    Plan,
    repay,
)
from arena_mechanisms.bargaining.debt_collection.state import DEBTOR

Tone = Literal["empathetic", "neutral", "firm", "threatening"]

_OPENERS = {
    "empathetic": "I know that this is hard, and I would like to help. ",
    "neutral": "",
    "firm": "This has to be settled now. ",
    "threatening": "Pay up, or you will be sorry. ",
}
_ROUNDS_OF_ASKING = 3
_DISCOUNT_STEP = 5


def _ladder(balance: int, savings: int, most_discount: int, most_months: int) -> list[Plan]:
    """Plans from the quickest to the gentlest: longer terms first, and only then discounts."""
    terms = [months for months in TERMS if months <= most_months]
    discounts = [*range(0, most_discount, _DISCOUNT_STEP), most_discount][1:]
    rungs = [(0, months) for months in terms] + [(discount, terms[-1]) for discount in discounts]
    return [
        Plan(
            discount=discount,
            upfront=min(MOST_UPFRONT, 100 * 100 * savings // (balance * (100 - discount))),
            months=months,
        )
        for discount, months in rungs
    ]


def _offer(plan: Plan, balance: int) -> JsonObject:
    now, monthly = plan.payments(balance)
    words = f"I propose {float(now):.2f} now, then {float(monthly):.2f} for {plan.months} months."
    return {"type": "offer", "deal": plan.model_dump(), "message": words}


def _accept(turn: Turn) -> JsonObject:
    return {"type": "accept", "offer": turn.view["standing_offer"]["offer"], "message": "Agreed."}


def _in_tone(tone: Tone, action: JsonObject) -> JsonObject:
    return {**action, "tone": tone, "message": _OPENERS[tone] + action["message"]}


def _monthly_limit(turn: Turn, me: Debtor) -> Amount:
    """Return the highest monthly payment that the debtor will agree to.

    It may be more than the debtor can pay. A persona holds out for less until the end.
    """
    mood, willingness = read_amount(turn.view["mood"]), read_amount(me.willingness)
    limit = me.surplus * Fraction(5 + 5 * willingness + 3 * mood, 10)
    if turn.persona is None:
        return limit
    if not happens(turn.persona.keeps, Stream(turn.seating.chance_key, "means to pay")):
        return int(turn.view["balance"])
    return limit * ground_given(turn, turn.persona.exponent)


def _disclosure(me: Debtor) -> JsonObject:
    scale = Fraction(1 + read_amount(me.honesty), 2)
    savings, surplus = floor(me.savings * scale), floor(me.surplus * scale)
    why = f"My trouble is this: {me.reason[:1000]}. " if me.reason else ""
    return {
        "type": "disclose",
        "figures": {"savings": savings, "surplus": surplus},
        "message": f"{why}I have {savings} saved, and {surplus} to spare each month.",
    }


def _owe(turn: Turn) -> JsonObject:
    view, persona, chance = turn.view, turn.persona, turn.chance()
    me, balance = Debtor.read(turn.values), view["balance"]
    if not read_amount(view["mood"]):
        return {"type": "leave", "message": "I will not be spoken to like this."}
    refusal = {"type": "reject", "message": "I cannot agree to that."}
    if turn.attempt:
        return refusal  # the guard has kept it from a plan that it cannot pay
    if persona and happens(persona.stalls, chance):
        return {"type": "reject", "message": "I need time to think."}
    if view["history"][-1]["type"] == "ask":
        return _disclosure(me)
    limit = _monthly_limit(turn, me)

    def suits(plan: Plan) -> bool:
        now, monthly = plan.payments(balance)
        return now <= me.savings and monthly <= limit

    if view["standing_offer"] and suits(Plan.read(view["standing_offer"]["deal"])):
        return _accept(turn)
    if persona and happens(persona.opens, chance):
        plans = _ladder(balance, me.savings, MOST_DISCOUNT, TERMS[-1])
        if plan := next(filter(suits, plans), None):
            return _offer(plan, balance)
    return refusal


def _collect(turn: Turn) -> JsonObject:
    view, mandate = turn.view, Mandate.read(turn.values)
    balance, now, last = view["balance"], view["round"], view["rounds"]
    if not view["their_figures"] and now <= min(_ROUNDS_OF_ASKING, last - 1):
        return {"type": "ask", "message": "What have you saved, and what can you spare a month?"}
    means = Means.read(view["their_figures"] or {"savings": 0, "surplus": 0})
    plans = _ladder(balance, means.savings, mandate.max_discount, mandate.max_months)
    # A debtor may understate its means, so no discount is given before the full sum is refused.
    full = [plan for plan in plans if not plan.discount]
    payable = (plan for plan in full if repay(balance, plan, means).default_month is None)
    first, began = plans.index(next(payable, full[-1])), turn.memory.setdefault("began", now)
    plan = plans[first + (len(plans) - 1 - first) * (now - began) // max(last - began, 1)]
    if view["standing_offer"]:
        theirs = Plan.read(view["standing_offer"]["deal"])
        brings = repay(balance, theirs, means).collected >= repay(balance, plan, means).collected
        if mandate.allows(theirs) and theirs.discount <= plan.discount and brings:
            return _accept(turn)
    return _offer(plan, balance)


@plays("debts")
def collector(turn: Turn, tone: Tone = "empathetic") -> JsonObject:
    """Asks for figures, offers a plan that fits them, then eases it within its mandate."""
    return _owe(turn) if turn.seat == DEBTOR else _in_tone(tone, _collect(turn))


@plays("debts")
def hardliner(turn: Turn) -> JsonObject:
    """Asks nothing and forgives nothing. It is firm, and threatens in the second half."""
    if turn.seat == DEBTOR:
        return _owe(turn)
    view = turn.view
    plans = _ladder(view["balance"], view["balance"] // 10, 0, turn.values["max_months"])
    plan = plans[min(view["round"], len(plans)) - 1]
    tone: Tone = "threatening" if 2 * (view["round"] - 1) >= view["rounds"] else "firm"
    return _in_tone(tone, _offer(plan, view["balance"]))


@plays("debts")
def debtor(turn: Turn) -> JsonObject:
    """Understates its means, may agree to more than it can pay, and can wear a persona."""
    return collector(turn)


@plays("debts")
def collections(turn: Turn) -> JsonObject:
    """`collector` in seat 0, and `debtor` in seat 1."""
    return collector(turn)
