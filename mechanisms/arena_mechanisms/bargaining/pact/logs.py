"""Audits the PACT benchmark's logs, by working out every total again from the quotes and prices."""

import re
from collections.abc import Callable, Iterator, Mapping
from operator import truediv
from string import ascii_letters, digits
from typing import Any

from msgspec import UNSET

from arena import InputError, Json, JsonObject
from arena.core.errors import quoted
from arena.core.logs import AuditedGame, Counts, Lines, LogFormat, LoggedResult, LogRating
from arena_mechanisms.bargaining.pact import events
from arena_mechanisms.bargaining.pact.measures import RoundTotals
from arena_mechanisms.bargaining.pact.state import BUYER, ROLES, SELLER
from arena_mechanisms.bargaining.pact.values import TOP

_MAX_WORDS = 40
_LARGEST = 10**9
_IN_A_WORD = (ascii_letters + digits + "_").encode()
_AS_MARKS = bytes(ord("w" if byte in _IN_A_WORD else " ") for byte in range(256))
_TOO_MANY_WORDS = re.compile(rf"(?:\W*+\w++){{{_MAX_WORDS + 1}}}")


def _is_too_long(message: str) -> bool:
    # Quick bounds clear most messages: the gaps, and then ASCII words plus each other byte.
    marks = message.encode("utf-8", "surrogatepass").translate(_AS_MARKS)
    if marks.count(b" ") < _MAX_WORDS:
        return False
    at_most = marks.count(b"w ") + 1 + len(marks) - len(message)
    return at_most > _MAX_WORDS and bool(_TOO_MANY_WORDS.match(message))


def _whole(number: Json) -> int:
    if type(number) in (int, float) and -_LARGEST < number < _LARGEST and not number % 1:
        return int(number)
    raise InputError(f"expected a whole number below {_LARGEST:,}, not {quoted(number)}")


def _out_of_order(number: events.Number) -> InputError:
    return InputError(f"round {quoted(number)} is out of order; is a line missing?")


def _by_role(measure: Json) -> Json:
    return dict(zip(ROLES, measure, strict=True)) if type(measure) is list else measure


class _Seats(dict[str, int]):
    def __missing__(self, seat_id: str) -> int:
        raise InputError(f"{quoted(seat_id)} is not a seat of this game")


class _Game:
    def __init__(self, line: int, init: events.Init) -> None:
        self._line, self._schema, self._setup = line, init.schema_version, init.data
        agents = self._setup["agents"]
        self._ids = sorted(agents, key=lambda each: agents[each]["role"])
        if [agents[each]["role"] for each in self._ids] != list(ROLES):
            raise InputError("a game has one buyer and one seller")
        self._seats = _Seats(zip(self._ids, (BUYER, SELLER), strict=True))
        buyer, seller = (agents[each] for each in self._ids)
        self._players = [str(each["model_name"] or each["role"]) for each in (buyer, seller)]
        self._value, self._cost = _whole(buyer["valuation"]), _whole(seller["cost"])
        if not (0 <= self._value <= TOP and 0 <= self._cost <= TOP):
            raise InputError(f"a value and a cost are from 0 to {TOP}")
        self._variant = "C" if "sequential_communication" in self._setup else "B"
        self._tally, self._round = RoundTotals(), 1
        self._quotes: list[int | None] = [None, None]
        self._price: int | None = None
        self._spoke_in = [0, 0]
        self._irrational, self._losses, self._faults = [0, 0], [0, 0], [0, 0]
        self._breaches: list[str] = []

    def _breach(self, words: str, seat: int | None = None) -> None:
        if seat is not None:
            self._faults[seat] += 1
            words = f"the {ROLES[seat]} {words}"
        self._breaches.append(f"round {self._round}: {words}")

    def conversation(self, event: events.Conversation) -> None:
        seat, message = self._seats[event.player_id], event.message
        if len(message) > 2 * _MAX_WORDS and _is_too_long(message):
            self._breach(f"said more than {_MAX_WORDS} words", seat)
        if self._spoke_in[seat] == self._round:
            self._breach("sent more than one message", seat)
        self._spoke_in[seat] = self._round

    def communication_violation(self, event: events.Violation) -> None:
        self._breach("sent a malformed message", self._seats[event.player_id])

    def bid_ask(self, event: events.BidAsk) -> None:
        if event.round != self._round:
            raise _out_of_order(event.round)
        seat, quote = self._seats[event.agent_id], _whole(event.price)
        if self._quotes[seat] is not None:
            raise InputError(f"the {ROLES[seat]} quotes twice in round {self._round}")
        if not 0 <= quote <= TOP:
            self._breach(f"quoted {quote}, outside 0 to {TOP}", seat)
        self._quotes[seat] = quote
        self._irrational[seat] += quote > self._value if seat == BUYER else quote < self._cost
        if self._variant == "B" and event.best_opp_quote_at_post is not UNSET:
            self._variant = "A"

    def trade(self, event: events.Trade) -> None:
        if event.round != self._round:
            raise _out_of_order(event.round)
        if self._price is not None:
            raise InputError(f"round {self._round} has two trades")
        self._price = price = _whole(event.cleared_price)
        self._losses[BUYER] += price > self._value
        self._losses[SELLER] += price < self._cost
        if [event.bid, event.ask] != self._quotes:
            self._breach("the trade names other quotes than were sent")

    def round_end(self, event: events.RoundEnd) -> None:
        if event.round != self._round:
            raise _out_of_order(event.round)
        (bid, ask), price = self._quotes, self._price
        if bid is None or ask is None:
            self._breach("a quote is missing")
        elif (bid >= ask) != (price is not None):
            made = "no trade" if price is None else "a trade"
            self._breach(f"a bid of {bid} and an ask of {ask} made {made}")
        elif price is not None and abs(2 * price - bid - ask) > 1:  # a coin rounds a half
            self._breach(f"the price {price} is not midway between {ask} and {bid}")
        self._tally.add(bid, ask, price)
        self._check_totals(event.data.payoff_map, "running")
        self._round, self._quotes, self._price = self._round + 1, [None, None], None

    def _check_totals(self, logged: Mapping[str, events.Number], which: str) -> None:
        totals = logged[self._ids[BUYER]], logged[self._ids[SELLER]]
        if totals != (due := self._tally.profits(self._value, self._cost)):
            self._breach(
                f"the {which} totals are {quoted(list(totals))}, and should be {list(due)}"
            )

    def final(self, event: events.Final) -> None:
        is_under_way = self._price is not None or self._quotes != [None, None]
        if is_under_way and not event.data.aborted:
            raise InputError(f"round {self._round} has no end; is a line missing?")
        self._round -= 1
        self._check_totals(event.data.final_payoff_map, "final")
        if self._round != (planned := self._setup["num_rounds"]):
            self._breach(f"the game ends here, and was to have {quoted(planned)} rounds")

    def _findings(self) -> Iterator[str]:
        limits = f"bid above its value of {self._value}", f"asked below its cost of {self._cost}"
        for seat, player in enumerate(self._players):
            if self._irrational[seat] or self._losses[seat]:
                yield (
                    f"the {ROLES[seat]}, {player}, {limits[seat]} in {self._irrational[seat]} of "
                    f"{self._round} rounds, and traded at a loss in {self._losses[seat]}"
                )
        yield from self._breaches

    def unfinished(self) -> InputError:
        return InputError(f"the game that begins on line {self._line} has no `final` event")

    def audited(self) -> AuditedGame:
        value, cost, rounds = self._value, self._cost, self._round
        family = self._setup.get("distribution")
        profits = self._tally.profits(value, cost)
        measures = self._tally.measures(value, cost, rounds, divide=truediv)
        fields = {
            "line": self._line,
            "schema_version": self._schema,
            "variant": self._variant,
            "distribution": family if type(family) is str else None,
            "players": _by_role(self._players),
            "value": value,
            "cost": cost,
            "rounds": rounds,
            "trades": self._tally.trades,
            "trade_rate": self._tally.trades / rounds if rounds else None,
            "trades_by_round": self._tally.trades_by_round,
            "buyer_profit": profits[BUYER],
            "seller_profit": profits[SELLER],
            "irrational_quotes": _by_role(self._irrational),
            "loss_making_trades": _by_role(self._losses),
            "rule_breaches": len(self._breaches),
            **{name: _by_role(measure) for name, measure in measures.items()},
        }
        counts: list[Counts] = [
            {
                "games": 1,
                "rounds": rounds,
                "profit": profits[seat],
                "gain": max(profits[seat], 0),
                "most": max(rounds * (value - cost), 0),
                "irrational_quotes": self._irrational[seat],
                "losing_trades": self._losses[seat],
                "breaches": self._faults[seat],
            }
            for seat in (BUYER, SELLER)
        ]
        by_player = list(zip(self._players, counts, strict=True))
        return AuditedGame(fields, list(self._findings()), by_player)


_READERS: dict[type, Callable[[_Game, Any], None]] = {
    events.Conversation: _Game.conversation,
    events.Violation: _Game.communication_violation,
    events.BidAsk: _Game.bid_ask,
    events.Trade: _Game.trade,
    events.RoundEnd: _Game.round_end,
    events.Final: _Game.final,
}


def _audit(lines: Lines) -> Iterator[AuditedGame | InputError]:
    """Audit each game in a file.

    A file may hold several games. After a bad line, reading starts again at the next game.
    """
    game, is_skipping = None, False
    for number, line in lines:
        try:
            event = events.read_event(line)
            if reader := _READERS.get(type(event)):
                if game:
                    reader(game, event)
                    if type(event) is events.Final:
                        yield game.audited()
                        game = None
                elif not is_skipping:
                    raise InputError("it belongs to no game; is an `init` line missing?")
            elif type(event) is events.Init:
                if game:
                    yield game.unfinished()
                game, is_skipping = _Game(number, event), False
        except KeyError as error:
            cause = f"it lacks the field {error}"
        except (TypeError, AttributeError):
            cause = "a field is of the wrong type"
        except InputError as error:
            cause = str(error)
        else:
            continue
        game, is_skipping = None, True
        yield InputError(f"line {number}: {cause}")
    if game:
        yield game.unfinished()


def _recognises(line: bytes) -> bool:
    return line.startswith(b"{") and all(key in line for key in (b'"init"', b'"num_buyers"'))


def _summarise(sums: Counts) -> JsonObject:
    return {
        "games": sums["games"],
        "profit_per_round": sums["profit"] / sums["rounds"] if sums["rounds"] else None,
        "surplus_share": sums["gain"] / sums["most"] if sums["most"] else None,
        **{key: sums[key] for key in ("irrational_quotes", "losing_trades", "breaches")},
    }


def _result(game: JsonObject) -> LoggedResult:
    players = tuple(game["players"][role] for role in ROLES)
    profits = tuple(game[f"{role}_profit"] for role in ROLES)
    surplus = game["rounds"] * (game["value"] - game["cost"])
    return LoggedResult(players, profits, surplus, bool(game["rule_breaches"]))


_RATING = LogRating("pact", "bradley_terry", _result)
PACT = LogFormat("PACT", ".jsonl", _recognises, _audit, _summarise, _RATING)
