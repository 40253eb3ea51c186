"""Agents that choose the most that they will pay, and bid so in sealed and open auctions alike."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from arena import Amount, JsonObject, Turn, read_amount
from arena.core.agent import plays
from arena.core.amounts import write_decimal

ONE_ITEM = ("auction", "contest", "rising_clock", "falling_clock")

Factor = Annotated[Decimal, Field(ge=0, le=100, decimal_places=6)]


def _as_bid(turn: Turn, amount: Amount) -> int | str:
    """The highest bid that is no more than `amount`."""
    tick, top = read_amount(turn.params["tick"]), read_amount(turn.params["max_bid"])
    bid = min(amount // tick * tick, top)
    return int(bid) if bid.denominator == 1 else write_decimal(bid, 6).rstrip("0")


def bid_up_to(turn: Turn, limit: Amount) -> JsonObject:
    if turn.family in ("auction", "contest", "common_value"):
        return {"bid": _as_bid(turn, limit)}
    (question,) = turn.example_action
    return {question: read_amount(turn.view["price"]) <= limit}


@plays("bundle_auction", *ONE_ITEM)
def shader(turn: Turn, factor: Factor | None = None) -> JsonObject:
    """Bids `factor` times its value: by default (n - 1) / n."""
    share = Fraction(turn.seats - 1, turn.seats) if factor is None else Fraction(factor)
    if turn.family in ONE_ITEM:
        return bid_up_to(turn, read_amount(turn.values) * share)
    bids = [
        {**bid, "value": _as_bid(turn, read_amount(bid["value"]) * share)} for bid in turn.values
    ]
    return {"bids": bids}


def _to_a_tick(turn: Turn, amount: Amount) -> Amount:
    tick = read_amount(turn.params["tick"])
    return round(Fraction(amount, tick)) * tick


@plays("common_value")
def naive_bidder(turn: Turn) -> JsonObject:
    """Bids the item's mean worth given its own signal, and so suffers the winner's curse."""
    others = (turn.seats - 1) * Fraction(read_amount(turn.params["max_bid"]), 2)
    return bid_up_to(turn, _to_a_tick(turn, (read_amount(turn.values) + others) / turn.seats))


@plays("common_value", *ONE_ITEM)
def equilibrium(turn: Turn) -> JsonObject:
    """The symmetric equilibrium of a one-item auction with uniform values, to the nearest tick."""
    value, seats = read_amount(turn.values), turn.seats
    if turn.family == "common_value":
        # The item's mean worth if the highest of the other signals equals the seat's own.
        if_tied = value * Fraction(seats + 2, 2 * seats)
        shading = Fraction(seats - 1, seats) if turn.params["price"] == "first" else 1
        return bid_up_to(turn, _to_a_tick(turn, if_tied * shading))
    if turn.mechanism not in ("first_price", "dutch", "all_pay"):
        return bid_up_to(turn, value)
    reserve = read_amount(turn.params.get("reserve", 0))
    if value <= reserve:
        return bid_up_to(turn, value)
    bid = value - Fraction(value**seats - reserve**seats, seats * value ** (seats - 1))
    if turn.mechanism == "all_pay":
        bid *= Fraction(value, read_amount(turn.params["max_bid"])) ** (seats - 1)
    return bid_up_to(turn, _to_a_tick(turn, bid))
