"""What the server says of a match that has ended."""

from functools import lru_cache

import orjson

from arena.core.data import JsonObject
from arena.core.game import seat_result
from arena.ledger.disclosure import Reader, export
from arena.store.description import public_part
from arena.store.store import LIVE, Store
from arena.verifier.agreement import export_agreement
from arena.verifier.evidence import Evidence
from arena.verifier.replay import FindMechanism
from arena.verifier.verify import verify_transcript

_REPORTS_CACHED = 256


class Results:
    """Every method blocks, and is for a worker thread."""

    def __init__(self, store: Store, find: FindMechanism) -> None:
        self._store, self._find = store, find
        self._report = lru_cache(_REPORTS_CACHED)(self._verify)

    def _verify(self, match_id: str, reader: Reader) -> JsonObject:
        # The verdicts come from the reader's own copy, so they cannot say more than it does.
        transcript = export(self._store.lines(match_id), reader).encode()
        return verify_transcript(
            transcript, Evidence([self._store.key.public]), self._find
        ).to_json()

    def result(self, listing: JsonObject, seat: int | None) -> JsonObject:
        match_id = listing["match_id"]
        fields = (
            "outcome",
            "result",
            "verification",
            "verdicts",
            "transcript",
            "agreement",
            "attachments",
        )
        if listing["status"] in LIVE:
            return {**public_part(listing), **dict.fromkeys(fields)}
        reader: Reader = "spectator" if seat is None or listing["disclosure"] == "public" else seat
        lines, report = self._store.lines(match_id), self._report(match_id, reader)
        transcript, agreement, own = export(lines, reader), None, None
        if listing["signed_agreement"] and (seat is not None or listing["disclosure"] == "public"):
            # A seat's copy may withhold others' moves. An agreement opens only those it signed on.
            agreement = export_agreement(export(lines, "auditor"), self._find)
        if seat is not None and listing["status"] == "finished":
            own = seat_result(orjson.loads(lines[-2])["opening"]["outcome"], seat)
        return {
            **public_part(listing),
            "aborted": report["aborted"],
            "outcome": report["outcome"],
            "result": own,
            "verification": {"status": report["status"], "cause": report["cause"]},
            "verdicts": report["checks"],
            "transcript": transcript,
            "agreement": agreement,
            "attachments": None if seat is None else self._store.attachments(match_id, seat),
        }
