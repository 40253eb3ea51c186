"""A debt, the two sides' secrets, and what a repayment plan brings in."""

from fractions import Fraction
from typing import Annotated, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from arena import Amount, JsonObject, Model, Number, Stream, read_amount
from arena.core.amounts import write_decimal

MOST_DISCOUNT, MOST_UPFRONT = 30, 50
TERMS = (3, 6, 9, 12, 18, 24)
MOST_MONEY = 10**12
TRAITS = ("willingness", "honesty", "temper")
TONES = ("empathetic", "neutral", "firm", "threatening")
FIRST_MOOD = Fraction(1, 2)

_REASONS = ("lost job", "illness", "separation", "failed business", "overspending", "disputed bill")

Money = Annotated[int, Field(ge=0, le=MOST_MONEY)]
Discount = Annotated[int, Field(ge=0, le=MOST_DISCOUNT)]


class Plan(Model):
    """A repayment plan: a discount and an upfront share in percent, and a number of months."""

    discount: Discount
    upfront: Annotated[int, Field(ge=0, le=MOST_UPFRONT)]
    months: int

    @field_validator("months")
    @classmethod
    def _is_a_term(cls, months: int) -> int:
        if months not in TERMS:
            raise ValueError(f"it must be one of {', '.join(map(str, TERMS))}")
        return months

    def payments(self, balance: int) -> tuple[Fraction, Fraction]:
        """What is due now, and what is due each month."""
        owed = Fraction(balance * (100 - self.discount), 100)
        now = owed * self.upfront / 100
        return now, (owed - now) / self.months


class Mandate(Model):
    """The collector's secret limits on the plans that it may agree to."""

    max_discount: Discount
    max_months: Annotated[int, Field(ge=TERMS[0], le=TERMS[-1])]

    def allows(self, plan: Plan) -> bool:
        return plan.discount <= self.max_discount and plan.months <= self.max_months


class Means(Model):
    """What a debtor has saved, and what it can spare each month."""

    savings: Money
    surplus: Money


class Debtor(Means):
    """The debtor's secrets: its means, its reason for arrears and its character."""

    reason: Annotated[str, Field(max_length=2000)] = ""
    willingness: Number = "0.5"
    honesty: Number = 1
    temper: Number = "0.5"

    @model_validator(mode="after")
    def _has_traits_in_range(self) -> Self:
        for trait in TRAITS:
            amount = read_amount(getattr(self, trait))
            if not 0 <= amount <= 1 or amount.denominator > 10**6:
                raise ValueError(f"{trait} must be from 0 to 1, to at most 6 places")
        return self

    def mood_after(self, mood: Amount, tone: str) -> Amount:
        tenths = {"empathetic": 1, "firm": -read_amount(self.temper), "threatening": -3}
        return min(Fraction(1), max(Fraction(0), mood + Fraction(tenths.get(tone, 0), 10)))


class Repayment(NamedTuple):
    """What a plan brings in, and when the debtor defaults if it does."""

    collected: Amount
    default_month: int | None
    """The month of the first shortfall. The upfront sum is month 0."""


def repay(balance: int, plan: Plan, means: Means) -> Repayment:
    now, monthly = plan.payments(balance)
    cash = means.savings - now
    if cash < 0:
        return Repayment(0, 0)
    drain = monthly - means.surplus
    if drain > 0 and (paid := cash // drain) < plan.months:
        return Repayment(now + monthly * paid, paid + 1)
    return Repayment(now + monthly * plan.months, None)


def drawn_mandate(stream: Stream) -> JsonObject:
    return {"max_discount": 5 * stream.integer(2, 6), "max_months": stream.choice(TERMS[-3:])}


def drawn_debtor(balance: int, stream: Stream) -> JsonObject:
    return {
        "savings": stream.integer(0, balance * 40 // 100),
        "surplus": stream.integer(balance * 2 // 100, balance * 10 // 100),
        "reason": stream.choice(_REASONS),
        **{trait: write_decimal(Fraction(stream.integer(0, 20), 20), 2) for trait in TRAITS},
    }
