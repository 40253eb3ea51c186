"""The equilibrium benchmark of `supply_chain`.

The derivation is our own. It ignores the limit on rounds, and is not proved for every patience.
"""

from bisect import bisect_right
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

from arena.core.agent import Turn, plays
from arena.core.amounts import read_amount
from arena.core.data import JsonObject
from arena_mechanisms.bargaining.newsvendor import DEVIATION, RETAIL_PRICE, UNIT_COST
from arena_mechanisms.bargaining.newsvendor import HIGH_DEMAND as HIGH
from arena_mechanisms.bargaining.newsvendor import LOW_DEMAND as LOW
from arena_mechanisms.bargaining.pact import BUYER
from arena_mechanisms.bargaining.supply_chain import profit_of

_STEPS = 1000  # to a unit
_ROUNDING = 0.02  # of a payment and of a revenue, each to the cent
_NORMAL = NormalDist()


class Contract(NamedTuple):
    quantity: float
    payment: float


class Benchmark(NamedTuple):
    buyer_offers: dict[int, Contract]
    buyer_gets: dict[int, float]
    seller_needs: dict[int, float]
    seller_plans: list[tuple[float, Contract]]
    """What it is worth to open for high demand only, for both, or for low only, and with what."""


def _revenue(mean: int, quantity: float) -> float:
    """In floats, since the search needs 160,000 of these and is never replayed."""

    def unmet(stock: float) -> float:
        z = (stock - mean) / DEVIATION
        return DEVIATION * (_NORMAL.pdf(z) - z * _NORMAL.cdf(-z))

    return RETAIL_PRICE * (unmet(0) - unmet(quantity))


@lru_cache
def benchmark(buyer_patience: float, seller_patience: float) -> Benchmark:
    delay = 1 - buyer_patience * seller_patience
    share = (1 - seller_patience) / delay if delay else 0.5
    best = {mean: _revenue(mean, mean) - UNIT_COST * mean for mean in (HIGH, LOW)}
    needs = {mean: (1 - share) * best[mean] for mean in best}
    quantities = [step / _STEPS for step in range(HIGH * _STEPS + 1)]

    # A buyer with low demand proves it by ordering too little for one with high demand to copy.
    not_copied = bisect_right(
        quantities,
        share * best[HIGH] + needs[LOW],
        hi=LOW * _STEPS + 1,
        key=lambda quantity: _revenue(HIGH, quantity) - UNIT_COST * quantity,
    )
    orders = {HIGH: HIGH, LOW: quantities[not_copied - 1]}
    offers = {k: Contract(orders[k], UNIT_COST * orders[k] + needs[k]) for k in best}
    gets = {k: _revenue(k, offers[k].quantity) - offers[k].payment for k in best}

    def most_paid(mean: int, quantity: float) -> float:
        return _revenue(mean, quantity) - buyer_patience * gets[mean]

    def worth(contract: Contract, refused_by: int | None = None) -> tuple[float, Contract]:
        margin = contract.payment - UNIT_COST * contract.quantity
        return (
            margin + seller_patience * needs[refused_by]
        ) / 2 if refused_by else margin, contract

    limits = [(q, most_paid(HIGH, q), most_paid(LOW, q)) for q in quantities]
    plans = [
        worth(Contract(HIGH, most_paid(HIGH, HIGH)), refused_by=LOW),
        max(worth(Contract(q, min(high, low))) for q, high, low in limits),
        max(
            worth(Contract(q, low), refused_by=HIGH)
            for q, high, low in limits
            if high <= low or not q
        ),
    ]
    return Benchmark(offers, gets, needs, plans)


@plays("supply")
def signaller(turn: Turn) -> JsonObject:
    """As the buyer it signals its demand by its order, and as the seller it screens for it."""
    buyers, sellers = (read_amount(turn.params[f"{role}_patience"]) for role in ("buyer", "seller"))
    solved, standing = benchmark(float(buyers), float(sellers)), turn.view["standing_offer"]
    if standing:
        if turn.view["round"] > turn.view["rounds"]:
            needed = 0.0
        elif turn.seat == BUYER:
            needed = buyers * solved.buyer_gets[turn.values] - _ROUNDING
        else:
            ordered = float(read_amount(standing["deal"]["quantity"]))
            mean = LOW if ordered <= solved.buyer_offers[LOW].quantity else HIGH
            needed = solved.seller_needs[mean] - _ROUNDING
        if profit_of(turn.seat, turn.values, standing["deal"]) >= max(needed, 0):
            return {"type": "accept", "offer": standing["offer"]}
    offer = solved.buyer_offers[turn.values] if turn.seat == BUYER else max(solved.seller_plans)[1]
    if turn.seat != BUYER and [move["type"] for move in turn.view["history"][-1:]] == ["pass"]:
        # Against a very patient seller, low demand cannot be signalled without a loss.
        offer = Contract(LOW, UNIT_COST * LOW + solved.seller_needs[LOW] - _ROUNDING / 2)
    deal = {"quantity": f"{offer.quantity:.3f}", "payment": f"{offer.payment:.2f}"}
    if profit_of(turn.seat, turn.values, deal) < 0:
        return {"type": "pass"}
    return {"type": "offer", "deal": deal}
