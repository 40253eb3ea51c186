"""An arena that holds every seat's key too, so that no signature gives a forgery away."""

import base64

import rfc8785

from arena.ledger.keys import SigningKey
from tests.support.forgery import resigned, sha, written

SEAT_KEYS = [SigningKey() for _ in range(4)]


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def compact(sign, kind, payload, alg="EdDSA"):
    parts = ({"alg": alg, "typ": f"arena-{kind}"}, payload)
    message = ".".join(base64url(rfc8785.dumps(part)) for part in parts)
    return f"{message}.{base64url(sign(message.encode()))}"


class Colluders:
    """Mends a match's hashes and signatures in order, whether or not its events make sense."""

    def __init__(self, arena_key):
        self.arena_key = arena_key
        self.match = self.head = self.seen = None
        self.turn, self.close, self.sealed = 0, "", {}

    def mend(self, line, later):
        event = line["event"]
        kind, seat = event["type"], event.get("seat", 0)
        if self.head:
            event["prev"] = self.head
        if kind in ("move", "default") and event["turn"] != self.turn:
            self.turn, self.seen, self.sealed = event["turn"], self.head, {}
        opening = line.get("opening") or self.revealed(event, later)
        if opening and "body" in event:
            opening |= {"match": self.match} if "match" in opening else {}
            event["body"] = sha(opening)
        if kind in ("join", "move") and "body" in event:
            self.sealed[seat] = event["body"]
        key = self.arena_key if kind == "close" else SEAT_KEYS[seat % len(SEAT_KEYS)]
        if "key" in event:
            event["key"] = key.public.text
        if "jws" in event:
            event["jws"] = compact(key.sign, kind, self.payload(event), "Ed25519")
        if kind == "close":
            self.close = event["jws"]
        self.head = sha(event)
        self.match = self.match or self.head

    @staticmethod
    def revealed(event, later):
        place = ("reveal", event.get("seat"), event.get("turn", 0))
        for line in later if event["type"] in ("join", "move") else ():
            if tuple(map(line["event"].get, ("type", "seat", "turn"))) == place:
                return line.get("opening")
        return None

    def payload(self, event):
        commitments = [{"seat": seat, "body": body} for seat, body in sorted(self.sealed.items())]
        fields, implied = {
            "join": (("name", "key", "body", "values_hash"), {}),
            "move": (("seat", "turn", "body", "held"), {"seen": self.seen}),
            "close": (("turn",), {"head": self.head, "commitments": commitments}),
            "reveal": (("seat", "turn"), {"close": sha(self.close.encode())}),
        }[event["type"]]
        stated = {field: event[field] for field in fields if field in event}
        return {"v": 1, "match": self.match, **stated, **implied}


def colluded(lines, arena_key):
    """The lines, which are edited in place, as a file that everyone has signed again."""
    header = [line for line in lines if "agreement" in line]
    records, colluders = [line for line in lines if "event" in line], Colluders(arena_key)
    for position, line in enumerate(records):
        colluders.mend(line, records[position:])
    for line in header:
        line["agreement"]["match"] = colluders.match
        for party, key in zip(line["agreement"]["parties"], SEAT_KEYS, strict=False):
            party["key"] = key.public.text
    bare = [{"event": dict(line["event"])} for line in records]
    return written(header + records) + resigned(bare, arena_key).splitlines(keepends=True)[-1]
