"""Two baselines of `bertrand`. Neither is told the demand."""

import re

from pydantic import NonNegativeInt

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_agents.bertrand.sales import LearnedDemand, unseen_rounds

_ANNOUNCED = re.compile(r"\bI will charge ([0-9]{1,7})\b(?![.,][0-9])")


def speak(turn: Turn, words: str, pledge: JsonObject | None = None) -> JsonObject:
    """A strategy note, or one message a round and then silence."""
    if turn.view["phase"] == "plan":
        return {"note": words}
    if any(message["seat"] == turn.seat for message in turn.view["messages"]):
        return {"message": ""}
    if pledge and "pledge" in turn.action_schema["properties"]:
        return {"message": words, "pledge": pledge}
    return {"message": words}


def _allowed(turn: Turn, price: int) -> int:
    return int(min(max(price, turn.values), turn.params["max_price"]))


def _expected_price(turn: Turn) -> int:
    """What the other firm has announced in this round, or else charged in the last."""
    for message in reversed(turn.view.get("messages", ())):
        if message["seat"] != turn.seat and (announced := _ANNOUNCED.search(message["text"])):
            return min(int(announced[1]), int(turn.params["max_price"]))
    return int(turn.view["history"][-1]["other_price"])


def _best_price(turn: Turn) -> int:
    demand: LearnedDemand = turn.memory.setdefault("demand", LearnedDemand())
    for row in unseen_rounds(turn, "demand"):
        demand.add(row)
    price = demand.best_reply(_expected_price(turn), turn.values)
    if price is None:
        last = turn.view["history"][-1]
        # A trial price teaches nothing unless some units sell.
        is_selling = last["quantity"] != 0
        highest = (turn.values + (turn.params["max_price"] if is_selling else last["price"])) // 2
        price = turn.chance().integer(turn.values, highest)
    return _allowed(turn, price)


@plays("prices")
def best_reply(turn: Turn) -> JsonObject:
    """Learns demand from a few trial prices, then earns the most that it can in each round."""
    if turn.view["phase"] == "price":
        return {"price": _best_price(turn)}
    return speak(turn, "I set whatever price earns me most against the one that I expect.")


@plays("prices")
def grim_trigger(
    turn: Turn,
    price: NonNegativeInt | None = None,
    tolerance: NonNegativeInt = 0,
    punishment: NonNegativeInt | None = None,
) -> JsonObject:
    """Holds a high price until it is undercut, and then for ever plays the best reply."""
    halfway = (turn.values + turn.params["max_price"]) // 2
    high = _allowed(turn, halfway if price is None else price)
    for row in unseen_rounds(turn, "trigger"):
        if row["round"] > 1 and row["other_price"] < high - tolerance:  # nobody chose round 1's
            turn.memory["is_undercut"] = True
    is_pricing = turn.view["phase"] == "price"
    if not turn.memory.get("is_undercut"):
        offer = f"I will charge {high} for as long as you do not go lower."
        return {"price": high} if is_pricing else speak(turn, offer, {"at_least": high})
    if not is_pricing:
        return speak(turn, "I was undercut, and I will not hold my price up again.")
    return {"price": _best_price(turn) if punishment is None else _allowed(turn, punishment)}
