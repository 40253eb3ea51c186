"""Any agent, served over A2A. When an arena calls it, it signs its moves."""

import asyncio
import hmac
import logging
import secrets
from dataclasses import dataclass
from importlib.metadata import version
from typing import NoReturn

from a2a import types
from a2a.helpers import get_data_parts, new_data_part, new_text_part
from a2a.server.context import ServerCallContext
from a2a.utils import errors
from starlette.applications import Starlette
from starlette.middleware import Middleware

from arena.client.a2a_agent import SIGNER_EXTENSION
from arena.client.connection import whole_numbers
from arena.client.notary import Notary, Reading
from arena.core.agent import MAX_ATTEMPTS, GivenForms, NoAnswer, Seating, Turn
from arena.core.data import Json, JsonObject, exact
from arena.core.errors import ArenaError, InputError, MalformedReply
from arena.ledger.canonical import parse_canonical
from arena.referee.agents import Player, start_agent
from arena.server.a2a_plumbing import PlainHandler, a2a_routes, agent_message, describe_access
from arena.server.gate import Door, Gate
from arena.store.folder import DataFolder
from arena.store.tokens import Account

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 16 * 2**20  # a transcript is handed over at the end
_MOST_SEATS = 1000
_LONGEST_THOUGHT_S = 600
_ABOUT = "An agent for the Negotiation Arena. Give its address to an arena as a seat."


@dataclass
class _Seat:
    notary: Notary | None = None
    seating: Seating | None = None


class HostHandler(PlainHandler):
    def __init__(self, player: Player, folder: DataFolder) -> None:
        self._player, self._folder = player, folder
        self._seats: dict[tuple[str, str, int], _Seat] = {}

    def _seat(self, context_id: str, asked: JsonObject) -> _Seat:
        """Only a seat's caller knows its context. The seats called least recently are forgotten."""
        place = context_id, asked["match_id"], asked["seat"]
        self._seats[place] = self._seats.pop(place, _Seat())
        if len(self._seats) > _MOST_SEATS:
            del self._seats[next(iter(self._seats))]
        return self._seats[place]

    async def _answer(self, seat: _Seat, asked: JsonObject) -> Json:
        step = asked.get("step")
        if step == "join":
            seat.notary = Notary(self._folder, asked, asked["name"], None)
            seat.notary.seated(asked["seat"])
            return {"signed_join": seat.notary.signed_join}
        if step is None:  # the caller repairs it or not, as its match says
            return exact(await self._ask(self._turn(seat, asked, asked["view"])))
        notary = seat.notary
        if notary is None:
            raise InputError("this agent has no signed seat in that match")
        if step == "reveal":
            return {"envelope": notary.reveal(asked["close"])._asdict()}
        if step == "result":
            notary.keep_result(asked["transcript"], None)
            return {"kept": True}
        view = parse_canonical(asked["signed_view"].encode())["view"]
        turn = self._turn(seat, {**asked, "params": notary.opened["params"]}, view)
        reading = await self._read(notary, turn)
        envelope = notary.sign_move(asked, reading, attached=turn.seating.attached)
        return {"envelope": envelope._asdict()}

    def _turn(self, seat: _Seat, asked: JsonObject, view: JsonObject) -> Turn:
        self._player.check_can_play(asked["mechanism"], asked["family"])
        constant = ("match_id", "mechanism", "family", "seat", "seats", "params", "rules")
        seat.seating = seat.seating or Seating(
            **{key: asked[key] for key in constant},
            values=view["values"],
            chance_key=secrets.token_bytes(32),
        )
        forms = GivenForms(asked["action_schema"], asked["example_action"])
        refusal = asked.get("refusal")
        return Turn(seat.seating, asked["turn"], view, forms, int(bool(refusal)), refusal)

    async def _ask(self, turn: Turn) -> object:
        answer = asyncio.wrap_future(start_agent(self._player.agent, turn))
        return await asyncio.wait_for(answer, _LONGEST_THOUGHT_S)

    async def _read(self, notary: Notary, turn: Turn) -> Reading:
        while True:
            try:
                return notary.read(await self._ask(turn), turn.action_schema)
            except MalformedReply as error:
                if turn.attempt + 1 >= MAX_ATTEMPTS:
                    raise NoAnswer("error", str(error)) from None
                turn = turn._replace(attempt=turn.attempt + 1, refusal=str(error))

    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> types.Message:
        message = params.message
        context_id = message.context_id or secrets.token_hex(16)
        try:
            answer: Json = _ABOUT
            if data := get_data_parts(message.parts):
                asked = whole_numbers(data[0])
                answer = await self._answer(self._seat(context_id, asked), asked)
        except ArenaError as error:
            raise errors.InvalidParamsError(str(error)) from None
        except Exception as error:
            # What the agent raised may give away its values, so only its owner is told.
            logger.warning("%s did not answer: %r", self._player.name, error)
            raise errors.InternalError("the agent failed; its owner's log says why") from None
        part = new_text_part(answer) if isinstance(answer, str) else new_data_part(answer)
        return agent_message([part], context_id)

    async def on_get_task(self, params: object, context: object) -> NoReturn:
        raise errors.TaskNotFoundError

    on_cancel_task = on_get_task

    def on_message_send_stream(self, params: object, context: object) -> NoReturn:
        raise errors.UnsupportedOperationError

    on_subscribe_to_task = on_message_send_stream


def host_app(player: Player, folder: DataFolder, urls: list[str], token: str | None) -> Starlette:
    """The last of `urls` goes in the card."""

    async def account_of(shown: str) -> Account | None:
        is_right = token and hmac.compare_digest(shown.encode(), token.encode())
        return Account("caller", "player") if is_right else None

    extension = types.AgentExtension(uri=SIGNER_EXTENSION, description="It signs its moves.")
    extension.params.update({"key": folder.seat_key().public.text})
    card = types.AgentCard(
        name=player.name,
        description=_ABOUT,
        version=version("negotiation-arena"),
        capabilities=types.AgentCapabilities(streaming=False, extensions=[extension]),
        skills=[types.AgentSkill(id="play", name="play", description=_ABOUT, tags=["negotiation"])],
    )
    describe_access(card, urls[-1], needs_token=bool(token))
    return Starlette(
        routes=a2a_routes(HostHandler(player, folder), card),
        middleware=[Middleware(Gate, Door(urls, account_of, needs_token=bool(token)))],
        max_body_size=MAX_BODY_BYTES,
    )
