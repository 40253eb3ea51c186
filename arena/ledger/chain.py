"""The order of a match's events, and what each signature must cover. It knows no game."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.ledger import formats, jws
from arena.ledger.canonical import digest
from arena.ledger.excerpts import AGREEMENT, Excerpts
from arena.ledger.formats import CONFIDENTIAL_VERSION, IN_PROCESS, MESSAGE_VERSION, REMOTE
from arena.ledger.keys import PublicKey
from arena.ledger.records import (
    Record,
    check_shape,
    commitment,
    ending_leaf,
    is_confidential,
    opening_leaf,
)
from arena.ledger.reservations import BY_INVITATION, meets

_OPENING_SHAPES: dict[str, type] = {
    "open": formats.SecretsOpening,
    "seed": formats.SeedOpening,
    "deal": formats.DealOpening,
    "result": formats.ResultOpening,
    "end": formats.EndOpening,
}
_ENDINGS = ("end", "abort")
_EXCERPT_HASHES = ("copies", AGREEMENT)
_BY_SILENCE = ("timeout", "absent", "skipped")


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
        self.counts_own_turns = self.is_confidential and not self.opened["open_moves"]
        """Whether each seat is shown a count of its own turns in place of the match's."""
        self.turns_taken: Counter[int] = Counter()
        self.excerpts: Excerpts | None = None
        self.shown_seats: Sequence[int] = range(self.seats)
        """The seats whose events are here. A seat's copy may have only its own."""
        self._secrets = first.opening or {}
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
        self._seen = self._closed_at = self.head
        self.sent: dict[int, str | None] = {}
        """Each seat that has acted in this turn, with its commitment unless it defaulted."""
        self.held: set[int] = set()
        self.close: str | None = None
        """Set once the turn has closed. Unless the match is confidential, it is what is signed."""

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

    @property
    def hidden_keys(self) -> JsonObject:
        """By seat number, the `key` that a confidential match keeps it for, and its `salt`."""
        hidden: JsonObject = self._secrets.get("reserved", {})
        return hidden

    @cached_property
    def reserved(self) -> dict[str, str]:
        """By seat number, whom it is kept for."""
        keys = {seat: hidden["key"] for seat, hidden in self.hidden_keys.items()}
        return {**self.opened["reserved"], **keys}

    @property
    def hides_seats(self) -> bool:
        return len(self.shown_seats) < self.seats

    def linked(self, event: JsonObject) -> JsonObject:
        """Add to the next event what ties it to those before it."""
        event |= self._links(event)
        return event

    def _links(self, event: JsonObject) -> JsonObject:
        if self.excerpts and event["type"] in _ENDINGS:
            return {"prev": self.head, **self.excerpts.hashes(event)}
        return {"prev": self.head}

    def seen(self, turn: int) -> str:
        """The head when a turn opened, as seats are shown it. All who act in it sign the same."""
        head = self._seen if turn == self.turn else self.head
        return self.excerpts.masked(head) if self.excerpts else head

    def own_turn(self, seat: int, turn: int) -> int:
        """The seat's number for the present turn, or for the next, given that it acts in it."""
        if not (self.counts_own_turns and turn):
            return turn
        return self.turns_taken[seat] + (turn != self.turn or seat not in self.sent)

    def own_form(self, event: JsonObject) -> JsonObject:
        """A seat's event, next or latest, as its copy of a confidential match shows it."""
        shown = {key: value for key, value in event.items() if key != "prev"}
        if "turn" in event:
            shown["turn"] = self.own_turn(event["seat"], event["turn"])
        return shown

    def own_events(self, seat: int) -> list[JsonObject] | None:
        """What a seat's receipts count in a confidential match, if all of it is here."""
        return self.excerpts.own_events(seat) if self.excerpts else None

    def add(self, record: Record) -> None:
        event = record.event
        kind = event["type"]
        if kind in ("move", "default"):
            self._act(event)
        elif kind == "join":
            self._seat(event)
        elif kind == "close":
            self.close = event.get("jws", record.head)
            self._closed_at = self.head
        elif kind == "reveal":
            self.held.discard(event["seat"])
        elif kind == "deal":
            self.dealt += 1
        elif kind == "result":
            self.results += 1
        elif kind in _ENDINGS:
            self.ending = event
        if self.is_confidential:
            self._gather(event)
        self.head = record.head
        self.length += 1

    def _act(self, event: JsonObject) -> None:
        seat, is_default = event["seat"], event["type"] == "default"
        if event["turn"] != self.turn:
            self._begin_turn(event["turn"])
        if self.counts_own_turns and seat not in self.sent:
            self.turns_taken[seat] += 1
        self.sent[seat] = event.get("body")
        self.moves += 1
        self.defaults += is_default
        if event.get("reason") in ("timeout", "transport"):
            self.missed[seat] += 1
        elif self.missed and not is_default:
            self.missed.pop(seat, None)
        if "held" in event:
            self.held.add(seat)
        elif self.held:
            self.held.discard(seat)

    def _seat(self, join: JsonObject) -> None:
        seat = join["seat"]
        self.roster[seat] = join
        if "key" in join:
            self.keys[seat] = PublicKey.from_text(join["key"])
            if not self.opened["seeded"]:
                self.sent[seat] = join["body"]
                self.held.add(seat)

    def _gather(self, event: JsonObject) -> None:
        if self.excerpts is None:
            self.excerpts = Excerpts(self.opened, event)
        elif "seat" in event:
            self.excerpts.add(self.length, self.own_form(event))
        elif event["type"] == "close":
            own_turns = {seat: self.own_turn(seat, self.turn) for seat in self.held}
            self.excerpts.add_close(self.length, self.turn, own_turns)

    def close_for_all(self) -> JsonObject:
        """What the arena signs to close the present turn, unless the match is confidential."""
        listed = [{"seat": seat, "body": body} for seat, body in sorted(self.sent.items()) if body]
        place = {"v": MESSAGE_VERSION, "match": self.match_id, "turn": self.turn}
        return {**place, "head": self.head, "commitments": listed}

    def close_for_one(self, seat: int) -> JsonObject:
        """What the arena signs for a seat of a confidential match, once the turn has closed.

        It lists no other seat's commitment, but its head covers them all.
        """
        return self._own_close(seat, self.turn, self.sent[seat], self._masked_close())

    def _masked_close(self) -> str:
        assert self.excerpts is not None
        return self.excerpts.masked(self._closed_at)

    def _own_close(self, seat: int, turn: int, body: str | None, head: str) -> JsonObject:
        place = {"v": CONFIDENTIAL_VERSION, "match": self.match_id}
        listed = [{"seat": seat, "body": body}]
        return {**place, "turn": self.own_turn(seat, turn), "head": head, "commitments": listed}

    def _signed_head(self, signed: str, kind: jws.Kind) -> str | None:
        """The head in a signed move or close, if that has to be taken as it comes."""
        return None

    def _signed(self, event: JsonObject) -> Signed:
        """Whose signature the next event needs, and over what. Keys come from the roster."""
        payload: JsonObject = {"v": MESSAGE_VERSION, "match": self.match_id}
        kind = event["type"]
        if kind == "join":
            fields = ("name", "key", "body", "values_hash", "guard")
            payload |= {field: event[field] for field in fields if field in event}
            return Signed(PublicKey.from_text(event["key"]), jws.Kind.JOIN, payload)
        if kind == "close":
            return Signed(self._arena, jws.Kind.CLOSE, self.close_for_all())
        seat = event["seat"]
        payload |= {"seat": seat, "turn": self.own_turn(seat, event["turn"])}
        if kind == "reveal":
            payload["close"] = digest(str(event.get("close", self.close)).encode())
            return Signed(self.keys[seat], jws.Kind.REVEAL, payload)
        seen = self._signed_head(event["jws"], jws.Kind.MOVE) or self.seen(event["turn"])
        payload |= {"seen": seen, "body": event["body"]}
        if "held" in event:
            # Signed, or an arena could drop a move by saying that it was never revealed.
            payload["held"] = True
        return Signed(self.keys[seat], jws.Kind.MOVE, payload)

    @cached_property
    def _arena(self) -> PublicKey:
        return PublicKey.from_text(self.opened["arena"])

    def check_signature(self, event: JsonObject) -> None:
        key, kind, payload = self._signed(event)
        jws.require(event["jws"], kind, key, payload)

    def check_own_close(self, reveal: JsonObject) -> None:
        """A reveal in a confidential match carries the close that its seat was given."""
        head = self._signed_head(reveal["close"], jws.Kind.CLOSE) or self._masked_close()
        payload = self._own_close(reveal["seat"], reveal["turn"], reveal["body"], head)
        jws.require(reveal["close"], jws.Kind.CLOSE, self._arena, payload)

    def check_opening(self, event: JsonObject, opening: JsonObject | None) -> None:
        """Raise InputError unless `opening` is withheld, or is the one that `event` commits to."""
        if opening is None:
            return
        shape = opening_shape(event)
        if shape is None:
            raise InputError("this event takes no opening")
        if commitment(opening) != event["body"]:
            raise InputError("the opening does not match its commitment")
        check_shape(shape, opening)
        place = {"match": self.match_id, "seat": event.get("seat")}
        if "turn" in event:
            place["turn"] = self.own_turn(event["seat"], event["turn"])
        for key, expected in place.items():
            if opening.get(key, expected) != expected:
                raise InputError(f"the opening names another {key}")

    def check_whole(self) -> None:
        """Raise InputError if the file is at fault in a way that no single event shows."""

    def check_place(self, event: JsonObject) -> None:
        """Raise InputError unless `event` may come next."""
        kind, links = event["type"], self._links(event)
        if event.get("prev") != links.get("prev"):
            raise InputError("it does not follow from the line before")
        if kind not in self._may_come_next():
            raise InputError(f"a {kind} event cannot come here")
        if "seat" in event and event["seat"] not in self.shown_seats:
            raise InputError("there is no such seat")
        for field, is_due in self._fields_due(event).items():
            if (field in event) != is_due:
                raise InputError(f"this {kind} event {'needs' if is_due else 'takes no'} {field}")
        if kind in _ENDINGS and any(event.get(key) != links.get(key) for key in _EXCERPT_HASHES):
            raise InputError("it does not commit to the copies that the seats are owed")
        fault = self._fault_in(event)
        if fault:
            raise InputError(fault)

    def _fields_due(self, event: JsonObject) -> dict[str, bool]:
        """Whether the event must have, or must lack, each field that its schema leaves open."""
        match event["type"]:
            case "seed":
                return {"salt": self.is_confidential}
            case "close":
                return {"jws": not self.is_confidential}
            case "reveal":
                return {"close": self.is_confidential}
            case "default":
                return {"reason": True, "time": True}
        return {}

    def _may_come_next(self) -> tuple[str, ...]:
        if self.ending:
            return ()
        if self.length == 1:
            return ("seed",)
        seats = len(self.shown_seats)
        if len(self.roster) < seats:
            return ("join", "abort")
        if self.held and self.turn == 0:
            return ("reveal" if self.close else "close", "abort")
        if self.held:
            return (*(("reveal",) if self.close else ("move", "close")), "default", "abort")
        if self.dealt < seats:
            return ("deal", "abort")
        results_owed = self.opened["disclosure"] == "private" and self.results < seats
        last = "result" if results_owed else "end"
        return (last,) if self.results else ("move", "default", last, "abort")

    def _fault_in(self, event: JsonObject) -> str | None:
        match event["type"]:
            case "seed" if event["body"] != self.opened["seed"]:
                return "it is not the seed that the match opened with"
            case "join":
                return self.fault_in_join(event)
            case "deal" if event["seat"] != self.shown_seats[self.dealt]:
                return "values are dealt in seat order"
            case "result" if event["seat"] != self.shown_seats[self.results]:
                return "results are given in seat order"
            case "close" | "reveal" if event["turn"] != self.turn:
                return "it names another turn"
            case "reveal" if event["seat"] not in self.held:
                return "the seat held nothing back"
            case "reveal" if event["body"] != self.sent[event["seat"]]:
                return "it opens something other than what the seat committed to"
            case "move" | "default":
                return self._fault_in_move(event)
            case "abort" if self.hides_seats:
                return None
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
        if not meets(join, self.opened["reserved"].get(str(join["seat"]), BY_INVITATION)):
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
        elif event.get("reason") == "absent" and not self.is_absent(seat):
            return "the seat has not missed enough deadlines to be called absent"
        elif event.get("reason") not in (*_BY_SILENCE, None) and self.roster[seat]["via"] in REMOTE:
            return "a seat that joined by itself gets the default only by silence or by asking"
        if self._begins_a_turn(turn):
            return "a move held back in the last turn is still open" if self.held else None
        if turn != self.turn or turn == 0:
            return "turns are numbered 1, 2, 3 and so on"
        if self.close:
            return None if seat in self.held else "the turn is closed"
        return "the seat has already acted in this turn" if seat in self.sent else None

    def _begins_a_turn(self, turn: int) -> bool:
        return turn == self.turn + 1

    def is_absent(self, seat: int) -> bool:
        return bool(self.missed[seat] >= self.opened["absent_after"])

    def keeps_own_values(self, join: JsonObject) -> bool:
        return bool(self.opened["own_values"]) and join["via"] in (*REMOTE, "file")
