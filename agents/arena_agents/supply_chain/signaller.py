"""The agent that plays the equilibrium benchmark of `supply_chain`."""

from arena import JsonObject, Turn, read_amount
from arena.core.agent import plays
from arena_mechanisms.bargaining.supply_chain.newsvendor import HIGH, LOW, UNIT_COST
from arena_mechanisms.bargaining.supply_chain.state import BUYER, profit_of

_ROUNDING = 0.02  # of a payment and of a revenue, each to the cent


@plays("supply")
def signaller(turn: Turn) -> JsonObject:
    """As the buyer it signals its demand by its order, and as the seller it screens for it."""
    from arena_agents.supply_chain.equilibrium import Contract, benchmark  # which loads NumPy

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
