"""Someone's A2A agent, as an agent function. It needs to know nothing of the arena."""

import asyncio
import hmac
import ipaddress
import os
import secrets
import uuid
from collections.abc import Sequence
from contextlib import aclosing
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import httpx
import orjson
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.client.errors import AgentCardResolutionError
from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_text_part
from a2a.types import (
    AgentCard,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
)

from arena.client.addresses import AddressGuard, outbound_client
from arena.client.connection import base_url, whole_numbers
from arena.client.signer_replies import envelope_in, read_hosted_reply
from arena.core.agent import NoAnswer, Turn
from arena.core.data import Json, JsonObject
from arena.core.errors import InputError, unknown
from arena.core.prompt import turn_as_data, turn_as_text
from arena.core.redaction import Redactor
from arena.ledger.envelopes import Envelope

SIGNER_EXTENSION = "urn:negotiation-arena:signer:1"

_BUSY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_ANSWERED = (TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED)
_FIRST_POLL_S, _SLOWEST_POLL_S = 0.02, 1.0


class Target(NamedTuple):
    url: str
    bearer: str | None
    name: str


def read_target(spec: str, may_read_environment: bool = False) -> Target:
    """A URL, with perhaps `#token=SECRET`, `#token_env=VARIABLE` or `#name=LABEL`, joined by &."""
    address, _, fragment = spec.partition("#")
    url = base_url(address, endings=("/.well-known/agent-card.json", "/.well-known/agent.json"))
    if "@" in urlsplit(url).netloc:
        raise InputError("give an agent's secret as URL#token=SECRET, and not before its host")
    options = dict(parse_qsl(fragment.replace("+", "%2B"), keep_blank_values=True))
    known = ["name", "token", *["token_env"] * may_read_environment]
    for option in options.keys() - known:
        raise InputError(unknown("option of a URL", option[:12], known))
    bearer = options.get("token")
    if "token_env" in options and not (bearer := os.environ.get(options["token_env"])):
        raise InputError(f"the environment variable {options['token_env']} is not set")
    if bearer and not (bearer.isascii() and bearer.isprintable()):
        raise InputError("a token holds only printable ASCII")
    return Target(url, bearer, (options.get("name") or urlsplit(url).netloc)[:64])


def is_only_local(host: str | None) -> bool:
    """Whether a card's host means only "wherever I am running"."""
    try:
        address = ipaddress.ip_address(host or "0.0.0.0")
    except ValueError:
        return host == "localhost"
    return address.is_unspecified or address.is_loopback


def turn_as_sent(turn: Turn) -> tuple[JsonObject, str]:
    """The data part and the text."""
    data = turn_as_data(turn)
    constant: JsonObject = {"match_id": turn.seating.match_id}
    constant |= {"rules": turn.rules, "params": turn.params}
    constant |= {"mechanism": turn.mechanism, "family": turn.family, "seats": turn.seats}
    return {**data, **constant, **(turn.signing or {})}, turn_as_text(turn, data)


def _reply_in(parts: Sequence[Part]) -> Json:
    data = list({orjson.dumps(each): each for each in get_data_parts(parts)}.values())
    if len(data) == 1:
        return whole_numbers(data[0])
    return "\n".join([orjson.dumps(each).decode() for each in data]) or "".join(
        get_text_parts(parts)
    )


def _reply_of(task: Task) -> Json:
    """The artifacts or the last status, whichever first could be an action. Never a draft."""
    replies = [
        _reply_in([part for artifact in task.artifacts for part in artifact.parts]),
        _reply_in(task.status.message.parts),
    ]
    could_be_actions = (each for each in replies if not isinstance(each, str) or "{" in each)
    return next(could_be_actions, next(filter(None, replies), ""))


def _absorb(task: Task, event: StreamResponse) -> None:
    if event.HasField("task"):
        task.CopyFrom(event.task)
    elif event.HasField("status_update"):
        task.id = event.status_update.task_id
        task.status.CopyFrom(event.status_update.status)
    else:
        update = event.artifact_update
        same = [each for each in task.artifacts if each.artifact_id == update.artifact.artifact_id]
        if not same:
            task.artifacts.append(update.artifact)
        elif update.append:
            same[0].parts.extend(update.artifact.parts)
        else:
            same[0].CopyFrom(update.artifact)


class A2AAgent:
    """Speaks A2A 1.0 or 0.3, by JSON-RPC or HTTP+JSON, as the agent's card says."""

    def __init__(
        self,
        target: Target,
        guard: AddressGuard | None = None,
        context_key: bytes | None = None,
        **options: Any,
    ) -> None:
        """A caller that may restart within a match gives the same secret `context_key` again."""
        self.target = target
        self._context_key = context_key or secrets.token_bytes(32)
        self._redactor = Redactor(target.bearer, "...")
        self.__name__ = target.name
        self._http = outbound_client(target.url, target.bearer, guard, **options)
        self._client: Client | None = None
        self._signs = False

    def _context_of(self, match_id: str, seat: int) -> str:
        """An agent keeps a seat's memory under it, so no rival may be able to work it out."""
        named = hmac.digest(self._context_key, f"{match_id}/{seat}".encode(), "sha256")
        return str(uuid.UUID(bytes=named[:16], version=4))

    async def card(self) -> AgentCard:
        """The card as the agent publishes it."""
        resolver = A2ACardResolver(self._http, self.target.url)
        try:
            return await resolver.get_agent_card()
        except AgentCardResolutionError as error:
            if error.status_code != httpx.codes.NOT_FOUND:
                raise
            return await resolver.get_agent_card("/.well-known/agent.json")

    async def _connected(self) -> Client:
        if self._client is None:
            card, home = await self.card(), urlsplit(self.target.url)
            for interface in card.supported_interfaces:
                advertised = urlsplit(interface.url)
                if is_only_local(advertised.hostname):
                    interface.url = advertised._replace(
                        scheme=home.scheme, netloc=home.netloc
                    ).geturl()
                if interface.protocol_version.startswith("0."):
                    interface.protocol_version = "0.3"  # 0.2 differs in nothing that is used here
            self._signs = any(each.uri == SIGNER_EXTENSION for each in card.capabilities.extensions)
            bindings = ["JSONRPC", "HTTP+JSON"]
            config = ClientConfig(httpx_client=self._http, supported_protocol_bindings=bindings)
            self._client = ClientFactory(config).create(card)
        return self._client

    async def _send(self, message: Message) -> Json:
        client, task = await self._connected(), Task()
        events: Any = client.send_message(SendMessageRequest(message=message))
        async with aclosing(events):
            async for event in events:
                if event.HasField("message"):
                    return _reply_in(event.message.parts)
                _absorb(task, event)
                if task.status.state and task.status.state not in _BUSY:
                    break
        pause = _FIRST_POLL_S
        while task.status.state in _BUSY:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _SLOWEST_POLL_S)
            task = await client.get_task(GetTaskRequest(id=task.id))
        if task.status.state not in _ANSWERED:
            state = TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()
            said = "".join(get_text_parts(task.status.message.parts))
            raise InputError(f"its task is {state}: {said}" if said else f"its task is {state}")
        return _reply_of(task)

    async def exchange(self, context_id: str, data: JsonObject | None, text: str = "") -> Json:
        """Send one message, or with no data only read the card. Any failure is NoAnswer."""
        try:
            if data is None:
                await self._connected()
                return None
            parts = [*([new_text_part(text)] if text else ()), new_data_part(data)]
            message = Message(context_id=context_id, role=Role.ROLE_USER, parts=parts)
            message.message_id = uuid.uuid4().hex
            return self._redactor.data(await self._send(message))
        except Exception as error:
            told = self._redactor.error(str(error))
            cause = told.strip().partition("\n")[0][:300] or type(error).__name__
            raise NoAnswer("transport", f"{self.target.name} could not be used: {cause}") from None

    async def __call__(self, turn: Turn) -> Json:
        context_id = self._context_of(turn.seating.match_id, turn.seat)
        reply = await self.exchange(context_id, *turn_as_sent(turn))
        return read_hosted_reply(reply, is_signed=bool(turn.signing)) if self._signs else reply

    async def sign_join(self, description: JsonObject, seat: int) -> str | None:
        """The agent's signed join, if its card says that it signs."""
        context_id = self._context_of(description["match_id"], seat)
        await self.exchange(context_id, None)
        if not self._signs:
            return None
        asked = {**description, "step": "join", "seat": seat, "name": self.target.name}
        reply = await self.exchange(context_id, asked)
        if not isinstance(reply, dict) or not isinstance(reply.get("signed_join"), str):
            raise NoAnswer("transport", f"{self.target.name} offers to sign, but did not")
        return str(reply["signed_join"])

    async def reveal(self, match_id: str, seat: int, close: str | None) -> Envelope:
        asked = {"step": "reveal", "match_id": match_id, "seat": seat, "close": close}
        return envelope_in(await self.exchange(self._context_of(match_id, seat), asked))

    async def hand_over(self, match_id: str, seat: int, transcript: str) -> None:
        asked = {"step": "result", "match_id": match_id, "seat": seat, "transcript": transcript}
        await self.exchange(self._context_of(match_id, seat), asked)

    async def close(self) -> None:
        await self._http.aclose()
