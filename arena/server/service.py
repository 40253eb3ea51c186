"""Everything that an arena does for a caller. MCP, A2A and the pages only carry calls here."""

import asyncio
import hmac
import secrets
import time
from collections import defaultdict
from typing import Literal, NamedTuple

import orjson

from arena.core.data import JsonObject
from arena.core.errors import IllegalMove, InputError, Unavailable
from arena.core.mechanism import AnyMechanism, configure
from arena.ledger import jws
from arena.ledger.canonical import canonical, digest
from arena.ledger.envelopes import Envelope
from arena.ledger.keys import PublicKey
from arena.referee.agents import builtin_player
from arena.referee.notes import Notes
from arena.referee.opening import check_values_exist
from arena.referee.referee import OVER, Referee
from arena.referee.seating import NO_FREE_SEAT, Applicant
from arena.referee.settings import Settings
from arena.server import requests
from arena.server.hall import Hall
from arena.server.results import Results
from arena.server.turns import idle, turn_for
from arena.store.batch import Grant
from arena.store.description import describe, public_part
from arena.store.store import Store
from arena.verifier.evidence import Evidence
from arena.verifier.replay import FindMechanism
from arena.verifier.verify import verify_transcript

MAX_HOSTED_SEATS = 1000

_SHORTEST_SECRET = 16
_GRANTS_CACHED = 10_000
_TOLD_ON_JOINING = ("match_id", "mechanism", "rules", "params", "timeout_s", "silence")


class Caller(NamedTuple):
    via: Literal["mcp", "a2a"]
    context_id: str = ""


class UnknownSeat(InputError):
    pass


class Service:
    def __init__(self, store: Store, find: FindMechanism) -> None:
        self.store = store
        self.hall = Hall(store, find)
        self._find = find
        self._results = Results(store, find)
        self._grants: dict[str, Grant] = {}

    async def open_match(self, kind: type[AnyMechanism], arguments: JsonObject) -> JsonObject:
        params = dict(arguments)
        seats = requests.Seats.read({"seats": params.pop("seats", None)}).seats
        settings = Settings.read({k: params.pop(k) for k in Settings.model_fields if k in params})
        mechanism = configure(kind, params, None if seats is None else len(seats))
        if mechanism.seats > MAX_HOSTED_SEATS:
            raise InputError(f"a match on a server has at most {MAX_HOSTED_SEATS} seats")
        players = {
            seat: builtin_player(spec) for seat, spec in enumerate(seats or ()) if spec != "open"
        }
        for player in players.values():
            player.check_can_play(kind.name, kind.family)
        check_values_exist(mechanism, settings, set(range(mechanism.seats)) - players.keys())
        referee = Referee.open(self.store.key, self.store.origin, mechanism, settings)

        def seat_builtins(referee: Referee) -> None:
            for seat, player in players.items():
                referee.join(Applicant(player.name, "builtin", seat))

        await self.hall.open(referee, seat_builtins)
        return public_part(await asyncio.to_thread(self.store.listing, referee.chain.match_id))

    async def list_matches(self, request: requests.ListMatches, caller: Caller) -> JsonObject:
        page = await asyncio.to_thread(self.store.page, **request.model_dump())
        return {
            "matches": [public_part(each) for each in page.listings],
            "next_cursor": page.next_cursor,
        }

    async def get_match(self, request: requests.GetMatch, caller: Caller) -> JsonObject:
        return await asyncio.to_thread(describe, self.store, request.match_id, self._find)

    async def join_match(self, request: requests.JoinMatch, caller: Caller) -> JsonObject:
        description = await asyncio.to_thread(describe, self.store, request.match_id, self._find)
        match_id, token = description["match_id"], self._token_for(request, caller)
        token_hash = digest(token.encode())

        def join(referee: Referee) -> Grant:
            seat = referee.join(
                Applicant(
                    request.name, caller.via, request.seat, request.signed_join, request.values_hash
                )
            )
            return Grant(token_hash, match_id, seat, caller.context_id or secrets.token_hex(16))

        if live := await self.hall.find(match_id):
            async with live.joining:
                if await self._granted(token_hash) is None:
                    await live.change(join)
        grant = await self._granted(token_hash)
        if grant is None:
            raise InputError(NO_FREE_SEAT)
        is_guessable = len(request.request_id or token) < _SHORTEST_SECRET
        if is_guessable and await asyncio.to_thread(self.store.has_moved, match_id, grant.seat):
            raise InputError("a seat in play already joined with that id; send a random one")
        ((_, receipt),) = await asyncio.to_thread(self.store.receipts, match_id, grant.seat, None)
        return {
            **{key: description[key] for key in _TOLD_ON_JOINING},
            "seat": grant.seat,
            "role": description["seats"][grant.seat]["role"],
            "seat_token": token,
            "receipt": receipt,
        }

    def _token_for(self, request: requests.JoinMatch, caller: Caller) -> str:
        """A repeated request gets the same token, though only the token's hash is ever stored."""
        if not request.request_id:
            return f"seat_{secrets.token_hex(16)}"
        message = b"seat token\0" + canonical([request.model_dump(), *caller])
        return f"seat_{hmac.digest(self.store.key.pem, message, 'sha256')[:16].hex()}"

    async def _granted(self, token_hash: str) -> Grant | None:
        grant = self._grants.get(token_hash)
        if grant is None and (grant := await asyncio.to_thread(self.store.grant, token_hash)):
            if len(self._grants) >= _GRANTS_CACHED:
                self._grants.clear()
            self._grants[token_hash] = grant
        return grant

    async def seat_of(self, token: str) -> Grant:
        grant = await self._granted(digest(token.encode(errors="replace")))
        if grant is None:
            raise UnknownSeat("that seat_token is not one that join_match gave")
        return grant

    async def wait_for_turn(self, request: requests.WaitForTurn, caller: Caller) -> JsonObject:
        grant = await self.seat_of(request.seat_token)
        return await self.next_turn(grant, min(request.timeout_s, requests.MAX_WAIT_S))

    async def next_turn(self, grant: Grant, timeout_s: float) -> JsonObject:
        give_up_at = time.monotonic() + timeout_s
        live = await self.hall.find(grant.match_id)
        if live is None:
            listing = await asyncio.to_thread(self.store.listing, grant.match_id)
            return idle(grant, "finished", listing["turns"] + 1)
        while True:
            async with live.settled() as referee:
                referee.mark_present(grant.seat)
                turn = turn_for(referee, grant, live.deadline)
            time_left = give_up_at - time.monotonic()
            if turn["status"] != "waiting" or time_left <= 0:
                return turn
            if self.hall.is_closing:
                raise Unavailable("the arena is stopping; try again")
            await live.next_change(time_left)

    async def submit_move(self, request: requests.SubmitMove, caller: Caller) -> JsonObject:
        grant = await self.seat_of(request.seat_token)

        def submit(referee: Referee) -> None:
            if request.skip:
                referee.default(grant.seat, request.turn, "skipped", Notes(cause=request.cause))
            elif request.envelope:
                envelope = Envelope(request.envelope.jws, request.envelope.opening)
                referee.signed_move(grant.seat, request.turn, envelope)
            else:
                referee.move(grant.seat, request.turn, request.action, wants_receipt=True)

        try:
            live = await self.hall.find(grant.match_id)
            if live is None:
                raise IllegalMove(OVER)
            row = (await live.change(submit))[0]
            line, receipt = row.line, row.receipt
        except IllegalMove:
            sent = await asyncio.to_thread(
                self.store.receipts, grant.match_id, grant.seat, request.turn
            )
            repeated = [(line, receipt) for line, receipt in sent if _repeats(request, line)]
            if not repeated:
                raise
            line, receipt = repeated[0]
        answer: JsonObject = {"turn": request.turn, "receipt": receipt}
        if request.action is not None:
            # With this, a seat that does not sign can still check the hash in its receipt.
            answer["salt"] = orjson.loads(line)["opening"]["salt"]
        return answer

    async def get_result(self, request: requests.GetResult, caller: Caller) -> JsonObject:
        listing = await asyncio.to_thread(self.store.listing, request.match_id)
        seat = None
        if request.seat_token is not None:
            grant = await self.seat_of(request.seat_token)
            if grant.match_id != listing["match_id"]:
                raise InputError("that seat_token is of another match")
            seat = grant.seat
        return await asyncio.to_thread(self._results.result, listing, seat)

    async def verify_transcript(
        self, request: requests.VerifyTranscript, caller: Caller
    ) -> JsonObject:
        receipts = defaultdict(list)
        for receipt in request.receipts or ():
            receipts[str(jws.peek(receipt, jws.Kind.RECEIPT).get("match"))].append(receipt)
        key = PublicKey.from_pem(request.key.encode()) if request.key else self.store.key.public
        evidence = Evidence([key], keys_are_required=bool(request.key), receipts=dict(receipts))
        content = request.transcript.encode()
        return (await asyncio.to_thread(verify_transcript, content, evidence, self._find)).to_json()


def _repeats(request: requests.SubmitMove, line: bytes) -> bool:
    record = orjson.loads(line)
    if request.envelope:
        return bool(record["event"].get("jws") == request.envelope.jws)
    if "jws" in record["event"]:
        return False
    return canonical(record["opening"]["action"]) == canonical(request.action)
