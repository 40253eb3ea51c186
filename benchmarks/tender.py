"""A tender of 1,000 suppliers, against one of 250: the time for each supplier must not grow."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from tempfile import TemporaryDirectory

import orjson

from arena.core.catalog import find_mechanism
from arena.core.mechanism import configure
from arena.inputs.data_folder import DataFolder
from arena.ledger.disclosure import export
from arena.ledger.envelopes import SeatSigner, sign_join
from arena.ledger.keys import SigningKey
from arena.referee.referee import Referee
from arena.referee.seating import JoinRequest
from arena.referee.settings import Settings
from arena.store.batch import Batch
from arena.store.store import Store
from arena.verifier.evidence import Evidence
from arena.verifier.verify import verify_transcript
from benchmarks.measuring import Figure

STAGES = ("taking the bids", "closing", "verifying")


def _seconds_for_each(store: Store, suppliers: int) -> list[float]:
    """Time each stage of a tender in which every tenth supplier stays away and the rest sign."""
    rules = configure(find_mechanism("tender"), {"budget": 50_000}, suppliers)
    settings, now = Settings(own_values=True), datetime.now(UTC)
    referee = Referee.open(store.key, store.origin, rules, settings, closes_at=now)
    match_id, held, times = referee.chain.match_id, [], [time.process_time()]
    for seat in (seat for seat in range(suppliers) if seat % 10):
        signer = SeatSigner(SigningKey(), match_id, seat)
        referee.join(
            JoinRequest("firm", "a2a", seat, sign_join(signer.key, match_id, "firm", None)[0])
        )
        told = referee.signing(seat)
        shown = told["signed_view"].encode()
        opening = signer.opening(1, shown, orjson.loads(shown)["view"], {"bid": 40_000 + seat})
        referee.signed_move(seat, 1, signer.move(opening, told["seen"], hold_back=True))
        held.append((signer, opening))
    times.append(time.process_time())
    referee.expire()
    for signer, opening in held:
        reveal = signer.reveal(1, opening, referee.close_for(signer.seat))
        referee.signed_move(signer.seat, 1, reveal)
    store.save([Batch.take(referee, hosted=False)])
    times.append(time.process_time())
    whole = export(store.lines(match_id), "auditor").encode()
    report = verify_transcript(whole, Evidence([store.key.public]))
    times.append(time.process_time())
    assert report.outcome is not None
    assert (report.status, report.outcome["payments"][1]) == ("valid", -40_002)
    return [(end - start) / suppliers for start, end in pairwise(times)]


def measure() -> Iterator[Figure]:
    with TemporaryDirectory() as home, Store(DataFolder(home)) as store:
        _seconds_for_each(store, 10)  # this only warms the caches
        few, many = (_seconds_for_each(store, suppliers) for suppliers in (250, 1000))
    for stage, floor, measured in zip(STAGES, few, many, strict=True):
        what = f"{stage}, for each of a tender's 1,000 suppliers, to each of 250"
        yield Figure(what, measured * 1e3, floor * 1e3, "ms", 1.5)
