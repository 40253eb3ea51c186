"""Time-dependent tactics, after Faratin, Sierra and Jennings (1998)."""

from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_agents.alternating_offers.ladder import ladder_of

Exponent = Annotated[float, Field(ge=0.001, le=1000)]

_STEPS = 2**20
_SIDES = {"buyer": (-1, 0, "bid", "ask"), "seller": (1, 100, "ask", "bid")}


def demand_now(turn: Turn, best: int, floor: int, exponent: float, horizon: float = 1) -> int:
    """Return the score that the seat demands in this round.

    Falls as 1 - t^(1/exponent), from `best` to `floor` at a share `horizon` of the rounds.
    """
    view = turn.view
    gone, allowed = view["round"] - 1, (view["rounds"] - 1) * horizon
    elapsed = gone / allowed if gone < allowed else 1
    conceded: int = round(elapsed ** (1 / exponent) * _STEPS)
    return best - (best - floor) * conceded // _STEPS


def _quote(turn: Turn, exponent: float) -> int:
    """Repeats the price of a trade. After none, moves towards the other side's last quote."""
    value: int = turn.values
    sign, keenest, own, other = _SIDES[turn.view["role"]]
    last = turn.view["history"][-1] if turn.view["history"] else {}

    def margin(quote: int | None, otherwise: int) -> int:
        return otherwise if quote is None else max(sign * (quote - value), 0)

    best = margin(last.get(own), abs(keenest - value))
    if last.get("price") is not None:
        return value + sign * margin(last["price"], best)
    floor = min(margin(last.get(other), 0), best)
    gives_ground = bool(last) and best > floor  # by a tick at least, or a gap of 1 would stay
    return value + sign * demand_now(turn, best - gives_ground, floor, exponent)


def _concede(turn: Turn, exponent: float) -> JsonObject:
    if turn.seating.family == "offers":
        ladder = ladder_of(turn)
        demand = demand_now(turn, ladder.best, ladder.floor, exponent)
        return ladder.respond(turn, demand, demand)
    quote = _quote(turn, exponent)
    if turn.view["phase"] == "chat":
        return {"message": f"I will quote {quote} this round."}
    return {"quote": quote}


@plays("offers", "quotes")
def boulware(turn: Turn, exponent: Exponent = 0.2) -> JsonObject:
    """Holds out for nearly its best until the deadline is close."""
    return _concede(turn, exponent)


@plays("offers", "quotes")
def conceder(turn: Turn, exponent: Exponent = 2) -> JsonObject:
    """Gives ground early, down to its reservation value."""
    return _concede(turn, exponent)
