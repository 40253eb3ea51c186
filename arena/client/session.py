"""One agent's way through one remote match. It picks up where it was after a lost connection."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from arena.client.connection import Call, Refused
from arena.client.match import Match
from arena.client.notary import ArenaMisbehaved, Notary
from arena.core.agent import MAX_ATTEMPTS, GivenForms, NoAnswer, Seating, Turn
from arena.core.catalog import mechanism_named
from arena.core.data import Json, JsonObject, exact
from arena.core.errors import InputError, naming
from arena.core.mechanism import configure
from arena.ledger.canonical import parse_canonical
from arena.ledger.envelopes import Envelope
from arena.ledger.keys import PublicKey
from arena.referee.agents import Player, start_agent
from arena.store.folder import DataFolder

logger = logging.getLogger(__name__)

_MOST_LISTED = 100


@dataclass(frozen=True)
class Wishes:
    """Which seat an agent wants, and how it wants to play."""

    match: str | None = None
    mechanism: str | None = None
    name: str | None = None
    seat: int | None = None
    invitation: str | None = None
    values: Json = None
    hold_back: bool = False
    arena_key: PublicKey | None = None
    on_move: Callable[[Turn, JsonObject], None] | None = None


class Session:
    def __init__(self, player: Player, wishes: Wishes, folder: DataFolder) -> None:
        self._player, self._wishes, self._folder = player, wishes, folder
        self._name = wishes.name or player.name
        self._notary: Notary | None = None
        self._description: JsonObject = {}
        self._request_id = secrets.token_hex(16)
        self._token: str | None = None
        self._seating: Seating | None = None
        self._unconfirmed: JsonObject | None = None
        self._step: tuple[int, str] | None = None
        self._refusals: list[str] = []
        """Why what was sent in the present step was refused."""
        self.answers = 0
        """How many calls have been answered, which tells an outage from a wrong address."""

    async def run(self, send: Call) -> Match:
        async def call(operation: str, arguments: JsonObject) -> JsonObject:
            answer = await send(operation, {k: v for k, v in arguments.items() if v is not None})
            self.answers += 1
            return answer

        notary = await self._take_seat(call)
        while True:
            if self._unconfirmed:
                await self._deliver(call, notary, self._unconfirmed)
            turn = await call("wait_for_turn", {"seat_token": self._token})
            if turn["status"] == "finished":
                return await self._collect(call, notary)
            if turn["status"] == "your_turn":
                self._unconfirmed = await self._reply_to(turn, notary)

    async def _take_seat(self, call: Call) -> Notary:
        while self._token is None:
            notary = self._notary = self._notary or await self._choose_match(call)
            request = {
                "match_id": notary.match_id,
                "name": self._name,
                "seat": self._wishes.seat,
                "invitation": self._wishes.invitation,
                "signed_join": notary.signed_join,
                "values_hash": notary.values_hash,
                "request_id": self._request_id,
            }
            try:
                joined = await call("join_match", request)
            except Refused:
                now = await call("get_match", {"match_id": notary.match_id})
                if (
                    self._wishes.match
                    or self._suits(now)
                    or not any(s["name"] for s in now["seats"])
                ):
                    raise
                self._notary = None  # someone was quicker, so look for another
            else:
                notary.joined(joined["seat"], joined["receipt"])
                self._token = joined["seat_token"]
                logger.info("seated at %d in %s", notary.seat, notary.match_id)
        assert self._notary is not None
        return self._notary

    def _suits(self, listing: JsonObject) -> bool:
        wishes, mine = self._wishes, self._folder.seat_key().public.text
        kept = [s["seat"] for s in listing["seats"] if s["reserved"] == mine and not s["name"]]
        free = listing["free_seats"] + (kept if listing["status"] == "open" else [])
        return (
            bool(free if wishes.seat is None else wishes.seat in free)
            and self._player.can_play(listing["family"])
            and listing["own_values"] == (wishes.values is not None)
        )

    async def _choose_match(self, call: Call) -> Notary:
        wishes, match_id = self._wishes, self._wishes.match
        if match_id is None:
            wanted = {"status": "open", "mechanism": wishes.mechanism, "limit": _MOST_LISTED}
            listings = (await call("list_matches", wanted))["matches"]
            suitable = [listing for listing in listings if self._suits(listing)]
            if wishes.mechanism and not (suitable or wishes.values is not None):
                suitable = [await call("next_match", {"mechanism": wishes.mechanism})]
            if not suitable:
                raise InputError(
                    f"no open match has a seat for {self._player.name}; "
                    "`arena open` makes one, and so does naming a mechanism"
                )
            match_id = suitable[-1]["match_id"]
        self._description = await call("get_match", {"match_id": match_id})
        notary = Notary(self._folder, self._description, self._name, wishes.values)
        if not notary.match_id.startswith(match_id):
            raise ArenaMisbehaved("the arena described another match than was asked for")
        if wishes.arena_key:
            notary.require_arena(wishes.arena_key)
        self._player.check_can_play(notary.opened["mechanism"]["name"], self._description["family"])
        self._check_values(notary.opened)
        return notary

    def _check_values(self, opened: JsonObject) -> None:
        values = self._wishes.values
        if opened["own_values"] != (values is not None):
            raise InputError(
                "each seat in this match brings its own values; give yours"
                if opened["own_values"]
                else "this match deals the values, so a seat cannot bring its own"
            )
        if values is None:
            return
        try:
            kind = mechanism_named(opened["mechanism"])
        except InputError:
            return  # only the agent itself can tell whether they fit
        mechanism = configure(kind, opened["params"], opened["seats"])
        with naming("your values do not fit this match"):
            mechanism.read_values(self._wishes.seat or 0, values)

    async def _reply_to(self, turn: JsonObject, notary: Notary) -> JsonObject | None:
        """The arguments of `submit_move`, or None when the deadline has gone by."""
        if self._step != (turn["turn"], turn["step"]):
            self._step, self._refusals = (turn["turn"], turn["step"]), []
        place = {"seat_token": self._token, "turn": turn["turn"]}
        if turn["step"] == "reveal":
            if self._refusals:
                return self._skip(
                    place, "illegal", f"its sealed action was refused: {self._refusals[-1]}"
                )
            return {**place, "envelope": _as_json(notary.reveal(turn["close"]))}
        while len(self._refusals) < MAX_ATTEMPTS:
            asked = self._turn(turn, notary)
            try:
                async with asyncio.timeout(float(turn["seconds_left"])):
                    answer = await asyncio.wrap_future(start_agent(self._player.agent, asked))
                reading = notary.read(answer, asked.action_schema)
                envelope = notary.sign_move(
                    turn, reading, self._wishes.hold_back, asked.seating.attached
                )
            except TimeoutError:
                logger.warning("%s gave no answer in time in turn %d", self._name, turn["turn"])
                return None
            except NoAnswer as failure:
                # A skip is unsigned, so the next move names this.
                asked.attach("failure", str(failure))
                return self._skip(place, failure.cause, str(failure))
            except InputError as refusal:
                self._refusals.append(str(refusal))
            else:
                if self._wishes.on_move:
                    self._wishes.on_move(asked, reading.action)
                return {**place, "envelope": _as_json(envelope)}
        return self._skip(place, "illegal", f"its action was refused: {self._refusals[-1]}")

    def _skip(self, place: JsonObject, cause: str, detail: str) -> JsonObject:
        logger.warning("%s takes the default in turn %d: %s", self._name, place["turn"], detail)
        return {**place, "skip": True, "cause": cause}

    def _turn(self, turn: JsonObject, notary: Notary) -> Turn:
        view = parse_canonical(turn["signed_view"].encode())["view"]
        if self._seating is None:
            opened, own = notary.opened, self._wishes.values
            self._seating = Seating(
                notary.match_id,
                opened["mechanism"]["name"],
                self._description["family"],
                notary.seat,
                opened["seats"],
                exact(opened["params"]),
                self._description["rules"],
                view["values"] if own is None else exact(own),
                chance_key=secrets.token_bytes(32),
            )
        view["values"] = self._seating.values
        forms = GivenForms(turn["action_schema"], turn["example_action"])
        refusal = self._refusals[-1] if self._refusals else None
        return Turn(self._seating, turn["turn"], view, forms, len(self._refusals), refusal)

    async def _deliver(self, call: Call, notary: Notary, arguments: JsonObject) -> None:
        try:
            answer = await call("submit_move", arguments)
        except Refused as refusal:
            self._refusals.append(str(refusal))
        else:
            if "envelope" in arguments:
                notary.keep_receipt(answer["receipt"])
        self._unconfirmed = None

    async def _collect(self, call: Call, notary: Notary) -> Match:
        result = await call("get_result", {"match_id": notary.match_id, "seat_token": self._token})
        notary.keep_result(result["transcript"], result["agreement"])
        return Match(
            notary.match_id,
            result["transcript"],
            notary.evidence(),
            notary.seat,
            result["agreement"],
            notary.attachments,
        )


def _as_json(envelope: Envelope) -> JsonObject:
    return {key: value for key, value in envelope._asdict().items() if value is not None}
