"""A desktop host's way into a remote arena. Its plain actions go out signed."""

import asyncio
import secrets
from dataclasses import dataclass, field
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from arena.client.connection import ConnectionLost, connect, list_tools
from arena.client.notary import Notary
from arena.client.pins import pinned_key
from arena.core.data import Json, JsonObject, exact
from arena.core.errors import InputError
from arena.ledger.canonical import parse_canonical
from arena.server import requests
from arena.server.mcp_face import tool_server
from arena.server.operations import masking
from arena.store.folder import DataFolder

_FOR_SIGNERS = {
    "signed_join",
    "values_hash",
    "request_id",
    "envelope",
    "signed_view",
    "seen",
    "step",
}
_TRIES = 20
_RETRY_EVERY_S = 0.5


@dataclass
class _Seat:
    notary: Notary
    token: str
    nonce: "asyncio.Task[None] | None" = None
    turn: JsonObject = field(default_factory=dict)
    last_sent: tuple[int, Json, JsonObject] | None = None
    moving: asyncio.Lock = field(default_factory=asyncio.Lock)


class Bridge:
    def __init__(self, url: str, token: str | None, folder: DataFolder) -> None:
        self._url, self._token, self._folder = url, token, folder
        self._seats: dict[str, _Seat] = {}

    async def server(self) -> Server[Any]:
        tools = await list_tools(self._url, self._token)
        for tool in tools:
            for name in _FOR_SIGNERS:
                tool.input_schema["properties"].pop(name, None)

        async def call(context: object, tool: types.CallToolRequestParams) -> JsonObject:
            with masking():
                given = exact(tool.arguments or {})
                return await self.call(tool.name, {k: v for k, v in given.items() if v is not None})

        return tool_server(tools, call)

    async def _remote(self, operation: str, arguments: JsonObject) -> JsonObject:
        tries_left = 1 if operation.startswith("open_") else _TRIES  # opening twice would open two
        while True:
            try:
                async with connect(self._url, "mcp", self._token) as call:
                    return await call(operation, arguments)
            except ConnectionLost:
                if not (tries_left := tries_left - 1):
                    raise
                await asyncio.sleep(_RETRY_EVERY_S)

    async def call(self, operation: str, arguments: JsonObject) -> JsonObject:
        if operation == "join_match":
            return await self._join(requests.JoinMatch.read(arguments, "argument"))
        seat = self._seats.get(str(arguments.get("seat_token")))
        if seat and operation == "wait_for_turn":
            return await self._wait(
                seat, requests.WaitForTurn.read(arguments, "argument").timeout_s
            )
        if seat and operation == "submit_move" and not arguments.get("skip"):
            return await self._submit(seat, requests.SubmitMove.read(arguments, "argument"))
        answer = await self._remote(operation, arguments)
        if seat and operation == "get_result" and answer["transcript"]:
            seat.notary.keep_result(answer["transcript"], answer["agreement"])
            answer["kept_in"] = str(self._folder.joined(seat.notary.match_id))
        return answer

    async def _join(self, request: requests.JoinMatch) -> JsonObject:
        wanted = request.mechanism or request.match_id or ""
        if request.mechanism or wanted.strip("0123456789abcdef"):
            description = await self._remote("next_match", {"mechanism": wanted})
        else:
            description = await self._remote("get_match", {"match_id": wanted})
        notary = Notary(self._folder, description, request.name, None)
        notary.require_arena(await asyncio.to_thread(pinned_key, self._url, self._folder))
        signed = {"match_id": notary.match_id, "signed_join": notary.signed_join}
        signed["request_id"] = secrets.token_hex(16)
        asked = request.model_dump(include={"name", "seat", "invitation"})
        joined = await self._remote("join_match", {**asked, **signed})
        notary.joined(joined["seat"], joined["receipt"])
        seat = self._seats[joined["seat_token"]] = _Seat(notary, joined["seat_token"])
        seat.nonce = asyncio.create_task(self._open_nonce(seat))
        return joined

    async def _open_nonce(self, seat: _Seat) -> None:
        """This cannot wait for the host: a nonce that is late aborts the match."""
        while (turn := await self._remote("wait_for_turn", {"seat_token": seat.token}))[
            "turn"
        ] == 0:
            if turn["status"] == "your_turn":
                await self._send(seat, 0, seat.notary.reveal(turn["close"])._asdict())
                return

    async def _send(self, seat: _Seat, turn: int, envelope: JsonObject) -> JsonObject:
        sent = {"seat_token": seat.token, "turn": turn, "envelope": envelope}
        answer = await self._remote("submit_move", sent)
        seat.notary.keep_receipt(answer["receipt"])
        return answer

    async def _wait(self, seat: _Seat, timeout_s: float) -> JsonObject:
        if seat.nonce:
            await asyncio.wait([seat.nonce], timeout=min(timeout_s, requests.MAX_WAIT_S))
            if not seat.nonce.done():
                return {"status": "waiting", "match_id": seat.notary.match_id, "turn": 0}
            nonce, seat.nonce = seat.nonce, None
            if nonce:
                nonce.result()
        seat.turn = await self._remote(
            "wait_for_turn", {"seat_token": seat.token, "timeout_s": timeout_s}
        )
        shown = {key: value for key, value in seat.turn.items() if key not in _FOR_SIGNERS}
        if "signed_view" in seat.turn:  # the host must act on the very view that is signed for
            shown["view"] = parse_canonical(seat.turn["signed_view"].encode())["view"]
        return shown

    async def _submit(self, seat: _Seat, request: requests.SubmitMove) -> JsonObject:
        async with seat.moving:
            if not (seat.last_sent and seat.last_sent[:2] == (request.turn, request.action)):
                seat.last_sent = request.turn, request.action, await self._sign(seat, request)
            answer = seat.last_sent[2]
        return (
            {**answer, "next": await self._wait(seat, request.wait_s)} if request.wait_s else answer
        )

    async def _sign(self, seat: _Seat, request: requests.SubmitMove) -> JsonObject:
        if seat.turn.get("turn") != request.turn or "signed_view" not in seat.turn:
            await self._wait(seat, 0)
        turn = seat.turn
        if turn.get("turn") != request.turn or "signed_view" not in turn:
            raise InputError(f"turn {request.turn} is not yours to move in; call wait_for_turn")
        reading = seat.notary.read(request.action, turn["action_schema"])
        answer = await self._send(
            seat, request.turn, seat.notary.sign_move(turn, reading)._asdict()
        )
        seat.turn = {}
        return answer
