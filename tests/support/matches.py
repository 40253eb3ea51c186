"""Matches written straight to a store, with no server."""

from arena.core.catalog import find_mechanism
from arena.core.mechanism import configure
from arena.ledger.disclosure import export
from arena.referee.referee import Referee
from arena.referee.settings import Settings
from arena.store.batch import Batch


def opened(store, name="second_price"):
    return Referee.open(store.key, store.origin, configure(find_mechanism(name), {}), Settings())


def taken(referee, allowed_s=60, **more):
    return Batch.take(referee, hosted=True)._replace(allowed_s=allowed_s, **more)


def ended(referee):
    referee.abort("not_filled")
    return taken(referee)


def begin(store):
    referee = opened(store)
    store.save([taken(referee)])
    return referee


def finish(store, referee):
    """Returns the transcript."""
    store.save([ended(referee)])
    return export(store.lines(referee.chain.match_id), "auditor")
