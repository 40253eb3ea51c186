"""Ending a match whose rules no server has any longer. Only its chain is needed."""

import orjson

from arena.ledger.canonical import canonical
from arena.ledger.chain import Chain
from arena.ledger.records import ending_leaf, record_in, write_line
from arena.referee.referee import Row, abort_event
from arena.store.batch import Batch
from arena.store.store import Store

KEPT_FOR_S = 3600
"""Past its deadline, so that the operator can still put the rules back."""


def write_off(store: Store, match_id: str, length: int) -> Batch:
    """The abort that follows the first `length` records. The store refuses it if more have come."""
    first, *rest = (record_in(orjson.loads(line)) for line in store.lines(match_id, limit=length))
    chain = Chain(first)
    for record in rest:
        chain.add(record)
    event = chain.linked(abort_event("mechanism_error"))
    row = Row(length, write_line(canonical(event), None), None, None)
    listing = store.listing(match_id) | {"status": "aborted", "turns": chain.turn, "free_seats": []}
    leaf = ending_leaf(match_id, event)
    return Batch(match_id, chain.opened["arena"], [row], listing, leaf, hosted=True, grant=None)
