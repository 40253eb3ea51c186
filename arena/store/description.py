"""What anyone may be told of a stored match."""

import orjson

from arena.core.data import JsonObject
from arena.ledger.canonical import canonical
from arena.ledger.records import record_in
from arena.store.store import Store
from arena.verifier.replay import FindMechanism, mechanism_of


def public_part(listing: JsonObject) -> JsonObject:
    """Whether a match ended in a deal is for the operator's own lists, not for strangers."""
    return {key: value for key, value in listing.items() if key != "signed_agreement"}


def describe(store: Store, match_id: str, find: FindMechanism) -> JsonObject:
    """A match's rules and seats, and the proof that it is in the log."""
    listing = store.listing(match_id)
    (line,) = store.lines(listing["match_id"], limit=1)
    first = record_in(orjson.loads(line))
    # Made without the secret parameters, the rules cannot give them away.
    mechanism = mechanism_of(first._replace(opening=None), find(first.event["mechanism"]))
    return {
        **public_part(listing),
        "rules": mechanism.rules(),
        "params": first.event["params"],
        "timeout_s": first.event["timeout_ms"] / 1000,
        "silence": first.event["silence"],
        "open": canonical(first.event).decode(),
        **store.opening_proof(listing["match_id"], first.event["arena"]),
    }
