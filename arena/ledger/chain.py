"""The order of a match's events, and what each signature must cover. It knows no game."""

from collections import Counter
from typing import NamedTuple

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.ledger import formats, jws
from arena.ledger.canonical import digest
from arena.ledger.formats import IN_PROCESS, MESSAGE_VERSION, REMOTE
from arena.ledger.keys import PublicKey
from arena.ledger.records import (
    Record,
    check_shape,
    commitment,
    ending_leaf,
    is_confidential,
    opening_leaf,
)

_OPENING_SHAPES: dict[str, type] = {
    "open": formats.SecretsOpening,
    "seed": formats.SeedOpening,
    "deal": formats.DealOpening,
    "result": formats.ResultOpening,
    "end": formats.EndOpening,
}
_BY_SILENCE = ("timeout", "absent", "skipped")

BY_INVITATION, BY_CALL = "invitation", "call"
"""What a seat may be reserved for, besides a key."""


class Signed(NamedTuple):
    key: PublicKey
    kind: jws.Kind
    payload: JsonObject


def opening_shape(event: JsonObject) -> type | None:
    """The shape of the opening that belongs on this event's line, if one does."""
    kind = event["type"]
    if kind == "reveal":
        return formats.SignedOpening if event["turn"] else formats.NonceOpening
    if kind == "abort":
        return formats.AbortOpening if "body" in event else None
    if kind == "move":
        if "held" in event:
            return None
        return formats.SignedOpening if "jws" in event else formats.WitnessedOpening
    return _OPENING_SHAPES.get(kind)


def check_opening(match_id: str, event: JsonObject, opening: JsonObject) -> None:
    """Raise InputError unless `opening` is the one that `event` commits to."""
    shape = opening_shape(event)
    if shape is None:
        raise InputError("this event takes no opening")
    if commitment(opening) != event["body"]:
        raise InputError("the opening does not match its commitment")
    check_shape(shape, opening)
    place = {"match": match_id, "seat": event.get("seat"), "turn": event.get("turn")}
    for key, expected in place.items():
        if opening.get(key, expected) != expected:
            raise InputError(f"the opening names another {key}")


def can_hold_back(join: JsonObject) -> bool:
    """Whether a seat meets `hold_back`. The arena's own agents have nothing to hide from it."""
    return join["via"] in IN_PROCESS or "key" in join


class Chain:
    """A match so far. Joining is turn 0, in which each signed seat holds back a nonce."""

    def __init__(self, first: Record) -> None:
        self.opened = first.event
        self.match_id = self.head = first.head
        self.seats: int = self.opened["seats"]
        self.is_confidential = is_confidential(self.opened)
        self.length = 1
        self.roster: dict[int, JsonObject] = {}
        self.keys: dict[int, PublicKey] = {}
        self.missed: Counter[int] = Counter()
        """Each seat's timeouts and failures of transport since its last move."""
        self.moves = self.defaults = 0
        """Defaults count as moves too."""
        self.dealt = 0
        self.results = 0
        self.ending: JsonObject | None = None
        self._begin_turn(0)

    def _begin_turn(self, turn: int) -> None:
        self.turn = turn
        self._seen = self.head
        self.sent: dict[int, str | None] = {}
        """Each seat that has acted in this turn, with its commitment unless it defaulted."""
        self.held: set[int] = set()
        self.close: str | None = None

    @property
    def opener_knew_secrets(self) -> bool:
        return bool(self.opened["seeded"] or self.opened["secret_params"])

    @property
    def opening_leaf(self) -> bytes:
        return opening_leaf(self.opened)

    @property
    def ending_leaf(self) -> bytes:
        assert self.ending is not None
        return ending_leaf(self.match_id, self.ending)

    def linked(self, event: JsonObject) -> JsonObject:
        """Add to the next event what ties it to those before it."""
        event["prev"] = self.head
        return event

    def seen(self, turn: int) -> str:
        """The head when a turn opened. Seats that act at once all sign the same one."""
        return self._seen if turn == self.turn else self.head

    def add(self, record: Record) -> None:
        event = record.event
        kind = event["type"]
        if kind in ("move", "default"):
            if event["turn"] != self.turn:
                self._begin_turn(event["turn"])
            self.sent[event["seat"]] = event.get("body")
            self.moves += 1
            self.defaults += kind == "default"
            if event.get("reason") in ("timeout", "transport"):
                self.missed[event["seat"]] += 1
            elif self.missed and kind == "move":
                self.missed.pop(event["seat"], None)
            if "held" in event:
                self.held.add(event["seat"])
            elif self.held:
                self.held.discard(event["seat"])
        elif kind == "join":
            self._seat(event)
        elif kind == "close":
            self.close = event["jws"]
        elif kind == "reveal":
            self.held.remove(event["seat"])
        elif kind == "deal":
            self.dealt += 1
        elif kind == "result":
            self.results += 1
        elif kind in ("end", "abort"):
            self.ending = event
        self.head = record.head
        self.length += 1

    def _seat(self, join: JsonObject) -> None:
        seat = join["seat"]
        self.roster[seat] = join
        if "key" in join:
            self.keys[seat] = PublicKey.from_text(join["key"])
            if not self.opened["seeded"]:
                self.sent[seat] = join["body"]
                self.held.add(seat)

    def signed(self, event: JsonObject) -> Signed:
        """Whose signature the next event needs, and over what. Keys come from the roster."""
        payload: JsonObject = {"v": MESSAGE_VERSION, "match": self.match_id}
        kind = event["type"]
        if kind == "join":
            fields = ("name", "key", "body", "values_hash", "guard")
            payload |= {field: event[field] for field in fields if field in event}
            return Signed(PublicKey.from_text(event["key"]), jws.Kind.JOIN, payload)
        payload["turn"] = event["turn"]
        if kind == "close":
            payload["head"] = self.head
            payload["commitments"] = [
                {"seat": seat, "body": body} for seat, body in sorted(self.sent.items()) if body
            ]
            return Signed(PublicKey.from_text(self.opened["arena"]), jws.Kind.CLOSE, payload)
        payload["seat"] = event["seat"]
        if kind == "reveal":
            assert self.close is not None
            payload["close"] = digest(self.close.encode())
            return Signed(self.keys[event["seat"]], jws.Kind.REVEAL, payload)
        payload |= {"seen": self.seen(event["turn"]), "body": event["body"]}
        if "held" in event:
            # Signed, or an arena could drop a move by saying that it was never revealed.
            payload["held"] = True
        return Signed(self.keys[event["seat"]], jws.Kind.MOVE, payload)

    def check_signature(self, event: JsonObject) -> None:
        key, kind, payload = self.signed(event)
        jws.require(event["jws"], kind, key, payload)

    def check_place(self, event: JsonObject) -> None:
        """Raise InputError unless `event` may come next."""
        kind = event["type"]
        if event.get("prev") != self.head:
            raise InputError("it does not follow from the line before")
        if kind not in self._may_come_next():
            raise InputError(f"a {kind} event cannot come here")
        if event.get("seat", 0) >= self.seats:
            raise InputError("there is no such seat")
        fault = self._fault_in(event)
        if fault:
            raise InputError(fault)

    def _may_come_next(self) -> tuple[str, ...]:
        if self.ending:
            return ()
        if self.length == 1:
            return ("seed",)
        if len(self.roster) < self.seats:
            return ("join", "abort")
        if self.held and self.turn == 0:
            return ("reveal" if self.close else "close", "abort")
        if self.held:
            return (*(("reveal",) if self.close else ("move", "close")), "default", "abort")
        if self.dealt < self.seats:
            return ("deal", "abort")
        results_owed = self.opened["disclosure"] == "private" and self.results < self.seats
        last = "result" if results_owed else "end"
        return (last,) if self.results else ("move", "default", last, "abort")

    def _fault_in(self, event: JsonObject) -> str | None:
        match event["type"]:
            case "seed" if event["body"] != self.opened["seed"]:
                return "it is not the seed that the match opened with"
            case "join":
                return self.fault_in_join(event)
            case "deal" if event["seat"] != self.dealt:
                return "values are dealt in seat order"
            case "result" if event["seat"] != self.results:
                return "results are given in seat order"
            case "close" | "reveal" if event["turn"] != self.turn:
                return "it names another turn"
            case "reveal" if event["seat"] not in self.held:
                return "the seat held nothing back"
            case "reveal" if event["body"] != self.sent[event["seat"]]:
                return "it opens something other than what the seat committed to"
            case "move" | "default":
                return self._fault_in_move(event)
            case "abort" if event["reason"] == "not_filled" and len(self.roster) == self.seats:
                return "every seat was filled"
            case "abort" if event["reason"] == "missing_nonce" and not self._awaits_nonce():
                return "no nonce was missing"
        return None

    def _awaits_nonce(self) -> bool:
        return self.turn == 0 and bool(self.held and self.close)

    def fault_in_join(self, join: JsonObject) -> str | None:
        if join["seat"] in self.roster:
            return "the seat is taken"
        if len({field in join for field in ("key", "jws", "body")}) > 1:
            return "a signed join has a key, a signature and a nonce commitment"
        holder = self.opened["reserved"].get(str(join["seat"]), BY_INVITATION)
        if holder not in (BY_INVITATION, BY_CALL if join["via"] == "called" else join.get("key")):
            return "the seat was reserved for another"
        if "values_hash" in join and not self.keeps_own_values(join):
            return "the seat commits to values of its own, but this match deals them"
        if "guard" in join and not (join["guard"] and self.keeps_own_values(join)):
            return "only a seat that keeps its own values can apply the guard itself"
        if self.opened.get("hold_back") and not can_hold_back(join):
            return "this match requires sealed moves to be held back, so every seat must sign"
        return None

    def _fault_in_move(self, event: JsonObject) -> str | None:
        seat, turn = event["seat"], event["turn"]
        if event["type"] == "move":
            if ("jws" in event) != (seat in self.keys):
                return "a seat signs its moves exactly if it joined with a key"
            if "held" in event and not (event["held"] and "jws" in event):
                return "only a signed move can be held back"
        elif event["reason"] == "absent" and not self.is_absent(seat):
            return "the seat has not missed enough deadlines to be called absent"
        elif event["reason"] not in _BY_SILENCE and self.roster[seat]["via"] in REMOTE:
            return "a seat that joined by itself gets the default only by silence or by asking"
        if turn == self.turn + 1:
            return "a move held back in the last turn is still open" if self.held else None
        if turn != self.turn or turn == 0:
            return "turns are numbered 1, 2, 3 and so on"
        if self.close:
            return None if seat in self.held else "the turn is closed"
        return "the seat has already acted in this turn" if seat in self.sent else None

    def is_absent(self, seat: int) -> bool:
        return bool(self.missed[seat] >= self.opened["absent_after"])

    def keeps_own_values(self, join: JsonObject) -> bool:
        return bool(self.opened["own_values"]) and join["via"] in (*REMOTE, "file")
