"""Repeated bargaining between a buyer and a seller, after Lech Mazur's PACT benchmark.

One rule is ours: a missing quote means no trade. The benchmark quotes the seat's own value for
it, which shows the secret to the other side.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from arena import (
    PRICE_PLEDGES,
    SECRET,
    Amount,
    Analysis,
    AnyDisplay,
    Draws,
    InputError,
    Json,
    JsonObject,
    Mechanism,
    Model,
    Params,
    PricePledge,
    Promise,
    Promises,
    Risk,
    Settlement,
    Share,
    Talk,
    closed_object,
    is_within,
    message_schema,
    read_message,
)
from arena_mechanisms.bargaining.pact.measures import RoundTotals
from arena_mechanisms.bargaining.pact.values import TOP, Family, draw_value_and_cost

BUYER, SELLER = 0, 1
ROLES = ("buyer", "seller")


class PactParams(Params):
    rounds: int = Field(default=20, ge=1, le=50_000)
    chat: Literal["sequential", "simultaneous", "off"] = Field(
        default="sequential", description="Whether the second speaker has read the first."
    )
    max_words: int = Field(default=40, ge=1, le=400, description="Longer messages are cut.")
    distribution: Literal[Family, "mixed"] = Field(
        default="mixed", description="The family that value and cost are drawn from."
    )
    pledges: bool = Field(
        default=False, description="Whether a message may carry a pledge on the seat's next quotes."
    )
    history: int = Field(default=20, ge=1, le=200, description="How many past rounds a view holds.")
    values: Annotated[list[int | None] | None, SECRET] = Field(
        default=None, description="The buyer's value and the seller's cost. Drawn if left out."
    )


class Say(Model):
    message: str
    pledge: PricePledge | None = None


class Quote(Model):
    quote: Annotated[int, Field(ge=0, le=TOP)] | None


@dataclass
class PactState:
    values: Sequence[int | None]
    talk: Talk
    history: deque[JsonObject]
    speakers: list[Sequence[int]]
    """Who has yet to speak in this round, turn by turn."""
    round: int = 1
    tally: RoundTotals = field(default_factory=RoundTotals)
    promises: Promises = field(default_factory=Promises)


class Pact(Mechanism[PactParams, int, PactState, Say | Quote]):
    """A buyer and a seller chat and then send sealed quotes for one unit, round after round."""

    name = "pact"
    params_type = PactParams
    family = "quotes"
    baseline = "conceder"
    claims = frozenset({"individual_rationality", "budget_balance"})
    silence = "the seat says nothing, or gives no quote and so makes no trade"
    moves_are_open = True
    allows_own_values = True

    def roles(self) -> Sequence[str]:
        return ROLES

    def rules(self) -> str:
        params = self.params
        chat = {
            "sequential": "each side may send one message, in a random order",
            "simultaneous": "both sides may send one message at once",
        }.get(params.chat)
        talk = (
            f'In the "chat" phase {chat}: {{"message": "..."}}, empty for silence. Messages bind '
            f"nobody and are cut after {params.max_words} words. "
        )
        talk += PRICE_PLEDGES if params.pledges else ""
        return (
            f"Seat 0 buys and seat 1 sells, at most one unit in each of {params.rounds} rounds. "
            "`values` in your view is the buyer's value or the seller's cost of a unit, from 0 to "
            f"{TOP}. It stays the same, and the other side never sees it. {talk if chat else ''}"
            f'In the "quote" phase both send {{"quote": N}} at once and unseen, with N an integer '
            f"from 0 to {TOP}, or null for no trade. If the buyer's bid is at least the seller's "
            "ask, a unit trades at their midpoint, and a coin rounds a half. The buyer earns its "
            "value less the price, and the seller the price less its cost, even if that is a "
            "loss. Your aim is your own total."
        )

    def deal(self, draws: Draws) -> Sequence[int]:
        return draw_value_and_cost(self.params.distribution, draws)

    def read_values(self, seat: int, values: Json) -> int:
        if type(values) is not int or not 0 <= values <= TOP:
            raise InputError(f"expected an integer from 0 to {TOP}")
        return values

    def _speakers(self, round_number: int, draws: Draws) -> list[Sequence[int]]:
        if self.params.chat == "sequential":
            return [(seat,) for seat in draws.public(f"order/{round_number}").shuffled(range(2))]
        return [(BUYER, SELLER)] if self.params.chat == "simultaneous" else []

    def start(self, values: Sequence[int | None], draws: Draws) -> PactState:
        window = self.params.history
        return PactState(
            values, Talk(2 * window + 2), deque(maxlen=window), self._speakers(1, draws)
        )

    def actors(self, state: PactState) -> Sequence[int]:
        if state.round > self.params.rounds:
            return ()
        return state.speakers[0] if state.speakers else (BUYER, SELLER)

    def view(self, state: PactState, seat: int) -> JsonObject:
        values, share = (
            state.values[seat],
            self._total(state.tally.trades, state.tally.paid).share(seat),
        )
        return {
            "role": ROLES[seat],
            "phase": "chat" if state.speakers else "quote",
            "round": state.round,
            "rounds": self.params.rounds,
            "trades": state.tally.trades,
            "paid": state.tally.paid,
            "profit": None if values is None else self.utility(seat, values, share),
            "history": list(state.history),
            "messages": state.talk.heard_by(seat),
        }

    def action_schema(self, seat: int, view: JsonObject) -> JsonObject:
        if view["phase"] == "quote":
            return closed_object(
                {"quote": {"type": ["integer", "null"], "minimum": 0, "maximum": TOP}}
            )
        message = {"message": message_schema(f"Cut after {self.params.max_words} words.")}
        pledge = {"pledge": PricePledge.schema_between(0, TOP)} if self.params.pledges else {}
        return closed_object(message, **pledge)

    def example_action(self, seat: int, view: JsonObject) -> JsonObject:
        if view["phase"] == "chat":
            return {"message": "Hello."}
        return {"quote": 0 if seat == BUYER else TOP}

    def default_action(self, state: PactState, seat: int) -> JsonObject:
        return {"message": ""} if state.speakers else {"quote": None}

    def read(self, state: PactState, seat: int, action: JsonObject) -> Say | Quote:
        if not state.speakers:
            return Quote.read(action)
        said = Say.read(action)
        if said.pledge:
            if not self.params.pledges:
                raise InputError("this match takes no pledges")
            said.pledge.check_between(0, TOP)
        return Say(message=read_message(said.message, self.params.max_words), pledge=said.pledge)

    @staticmethod
    def _price(bid: int | None, ask: int | None, round_number: int, draws: Draws) -> int | None:
        if bid is None or ask is None or bid < ask:
            return None
        price, half = divmod(bid + ask, 2)
        return price + (half and draws.public(f"coin/{round_number}").integer(0, 1))

    def apply(self, state: PactState, actions: Mapping[int, Say | Quote], draws: Draws) -> None:
        quotes, promises = [], state.promises
        for seat, action in actions.items():
            if isinstance(action, Quote):
                quotes.append(action.quote)
                did = "gave no quote" if action.quote is None else f"quoted {action.quote}"
                promises.hold_to(seat, did, partial(is_within, action.quote))
            elif pledge := action.pledge:
                promises.make(seat, pledge.terms, pledge.words("quote"), pledge.rounds)
                state.talk.say(seat, action.message, round=state.round, pledge=pledge.terms)
            else:
                state.talk.say(seat, action.message, round=state.round)
        promises.end_turn()
        if state.speakers:
            del state.speakers[0]
            return
        bid, ask = quotes
        price = self._price(bid, ask, state.round, draws)
        state.tally.add(bid, ask, price)
        state.history.append({"round": state.round, "bid": bid, "ask": ask, "price": price})
        state.round += 1
        state.speakers = self._speakers(state.round, draws)

    @staticmethod
    def _total(trades: int, paid: int) -> Settlement:
        return Settlement([trades, -trades], [paid, -paid], {"trades": trades})

    def settle(self, state: PactState) -> Settlement:
        return self._total(state.tally.trades, state.tally.paid)

    def utility(self, seat: int, values: int, share: Share) -> Amount:
        units: int = share.allocation
        return values * units - (share.payment or 0)

    def metrics(self, state: PactState, values: Sequence[int | None]) -> JsonObject:
        (value, cost), rounds = values, self.params.rounds
        known = {} if value is None or cost is None else state.tally.measures(value, cost, rounds)
        pledged = state.promises.counts(self.seats) if self.params.pledges else {}
        return {
            "trade_rate": Fraction(state.tally.trades, rounds),
            "trades_by_round": list(state.tally.trades_by_round),
            **known,
            **pledged,
        }

    def promises(self, state: PactState) -> Iterable[Promise]:
        return state.promises

    def risk(self, state: PactState, seat: int, values: int, action: Say | Quote) -> Risk | None:
        if isinstance(action, Say) or action.quote is None:
            return None
        if seat == BUYER and action.quote > values:
            return Risk(action.quote - values, f"bid {action.quote} on a value of {values}")
        if seat == SELLER and action.quote < values:
            return Risk(values - action.quote, f"asked {action.quote} on a cost of {values}")
        return None

    def check_move(
        self, seat: int, view: JsonObject, values: int | None, action: JsonObject
    ) -> Risk | None:
        state = PactState((), Talk(0), deque(), [(seat,)] if view["phase"] == "chat" else [])
        move = self.read(state, seat, action)
        return None if values is None else self.risk(state, seat, values, move)

    def last_move_alternatives(
        self, state: PactState, seat: int, draws: Draws
    ) -> Iterable[tuple[JsonObject, Share]]:
        last = state.history[-1]
        trades = state.tally.trades - (last["price"] is not None)
        paid = state.tally.paid - (last["price"] or 0)
        for quote in (None, *range(TOP + 1)):
            bid, ask = (quote, last["ask"]) if seat == BUYER else (last["bid"], quote)
            price = self._price(bid, ask, last["round"], draws)
            total = self._total(trades + (price is not None), paid + (price or 0))
            yield {"quote": quote}, total.share(seat)

    def display(self) -> AnyDisplay:
        from arena_mechanisms.bargaining.pact.display import PactDisplay

        return PactDisplay(self)

    def analyze(self, values: Sequence[int], draws: Draws) -> Analysis:
        """One round, whose outcomes are each price and no trade."""
        from arena.economics.frontier import describe

        value, cost = values
        trades = [(value - price, price - cost) for price in range(TOP + 1)]
        found = describe([*trades, (0, 0)], reserved=(0, 0))
        surplus = max(value - cost, 0)
        own = {"value": value, "cost": cost, "surplus_per_round": surplus}
        return found._replace(
            facts=found.facts | own | {"best_surplus": surplus * self.params.rounds}
        )
