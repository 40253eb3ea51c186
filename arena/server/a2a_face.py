"""The arena as an A2A agent. A seat is a task whose id is the seat's token.

A task is read afresh from its match at every call and is stored nowhere else. So it survives a
restart, carries no history, and cannot be failed by a bad message.
"""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

from a2a import types
from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_text_part
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.types import Message, Task, TaskState
from a2a.utils import errors

from arena.core.data import JsonObject, read_json
from arena.core.errors import ArenaError, InputError
from arena.server.a2a_plumbing import PlainHandler, agent_message
from arena.server.operations import HOW_TO_PLAY, Operations, as_answer, masking
from arena.server.service import Caller, UnknownSeat
from arena.store.batch import Grant

# The official client gives up after 5 s of silence.
_KEEP_ALIVE_S = 3

_HOW_TO_ASK = (
    f'{HOW_TO_PLAY} Send a data part, or JSON text, such as {{"op": "list_matches"}} or '
    '{"op": "join_match", "match_id": "...", "name": "..."}. Joining starts a task. Each time it '
    'needs input, answer in it with {"op": "submit_move", "turn": N, "action": {...}}.'
)
_STATES = {
    "waiting": TaskState.TASK_STATE_WORKING,
    "your_turn": TaskState.TASK_STATE_INPUT_REQUIRED,
    "finished": TaskState.TASK_STATE_COMPLETED,
}


class Seat(NamedTuple):
    token: str
    grant: Grant
    answer: JsonObject | None = None
    """To the call that the task is being returned for."""

    @property
    def was_refused(self) -> bool:
        return self.answer is not None and "error" in self.answer


def _request_in(message: Message) -> JsonObject | None:
    """The operation that a message asks for, or None if it is only prose."""
    try:
        found = get_data_parts(message.parts)
    except ValueError:
        raise InputError("a data part holds a number that is not finite") from None
    texts = [text for text in get_text_parts(message.parts) if text.lstrip().startswith("{")]
    found = found or [read_json(text) for text in texts]
    if not found:
        return None
    if len(found) > 1 or not isinstance(found[0], dict) or "op" not in found[0]:
        raise InputError('send one object, with "op" naming the operation')
    return found[0]


@contextmanager
def _as_protocol_errors() -> Iterator[None]:
    try:
        with masking():
            yield
    except UnknownSeat:
        raise errors.TaskNotFoundError from None
    except ArenaError as error:
        raise errors.InternalError(str(error)) from None


class ArenaHandler(PlainHandler):
    def __init__(self, operations: Operations) -> None:
        self._operations = operations
        self._service = operations.service

    async def _seat(self, token: str) -> Seat:
        return Seat(token, await self._service.seat_of(token))

    async def _handle(self, message: Message) -> Seat | Message:
        """Run a message's operation. It concerns a seat if it joins, or plays within a task."""
        seat = await self._seat(message.task_id) if message.task_id else None
        name = None
        try:
            arguments = _request_in(message)
            if arguments is None and seat is None:
                return agent_message([new_text_part(_HOW_TO_ASK)], message.context_id)
            if arguments is None:
                raise InputError(_HOW_TO_ASK)
            name = arguments.pop("op")
            implied = _implied(name, message, seat)
            caller = Caller("a2a", message.context_id[:200])
            answer = await self._operations.call(name, {**implied, **arguments}, caller)
        except ArenaError as error:
            answer = as_answer(error)
        else:
            if name == "join_match":
                seat = await self._seat(answer["seat_token"])
            elif name not in ("submit_move", "wait_for_turn"):
                seat = None
        if seat:
            return seat._replace(answer=None if answer.get("status") in _STATES else answer)
        return agent_message([new_data_part(answer)], message.context_id)

    async def _task(self, seat: Seat, wait_s: float = 0) -> Task:
        token, grant, answer = seat
        turn = await self._service.next_turn(grant, wait_s)
        task = Task(id=token, context_id=grant.context_id)
        parts = [new_data_part(data) for data in (turn, answer) if data]
        task.status.state = _STATES[turn["status"]]
        task.status.message.CopyFrom(agent_message(parts, grant.context_id, token))
        task.status.timestamp.GetCurrentTime()
        if turn["status"] == "finished":
            arguments = {"match_id": grant.match_id, "seat_token": token}
            result = await self._operations.call("get_result", arguments, Caller("a2a"))
            task.artifacts.add(artifact_id="result", name="result", parts=[new_data_part(result)])
        return task

    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> Task | Message:
        with _as_protocol_errors():
            seat = await self._handle(params.message)
            if isinstance(seat, Message):
                return seat
            task = await self._task(seat)
            blocks = not (params.configuration.return_immediately or seat.was_refused)
            while blocks and task.status.state == TaskState.TASK_STATE_WORKING:
                task = await self._task(seat, _KEEP_ALIVE_S)
            return task

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _as_protocol_errors():
            seat = await self._handle(params.message)
            if isinstance(seat, Message):
                yield seat
                return
            async for event in self._follow(seat):
                yield event

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _as_protocol_errors():
            async for event in self._follow(await self._seat(params.id)):
                yield event

    async def _follow(self, seat: Seat) -> AsyncGenerator[Event]:
        """The task, then its updates until it needs input or completes."""
        ids: dict[str, Any] = {"task_id": seat.token, "context_id": seat.grant.context_id}
        working = types.TaskStatus(state=TaskState.TASK_STATE_WORKING)
        yield Task(id=seat.token, context_id=seat.grant.context_id, status=working)
        task = await self._task(seat)
        while True:
            for artifact in task.artifacts:
                yield types.TaskArtifactUpdateEvent(**ids, artifact=artifact, last_chunk=True)
            yield types.TaskStatusUpdateEvent(**ids, status=task.status)
            if task.status.state != TaskState.TASK_STATE_WORKING or seat.was_refused:
                return
            task = await self._task(seat, _KEEP_ALIVE_S)

    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> Task:
        with _as_protocol_errors():
            return await self._task(await self._seat(params.id))

    async def on_cancel_task(
        self, params: types.CancelTaskRequest, context: ServerCallContext
    ) -> NoReturn:
        with _as_protocol_errors():
            await self._seat(params.id)
        raise errors.TaskNotCancelableError("a seat that falls silent gets the default moves")


def _implied(name: object, message: Message, seat: Seat | None) -> JsonObject:
    """The arguments that a message gives by its own id and its task."""
    if name == "join_match":
        return {"request_id": message.message_id[:200]}
    if seat and name in ("submit_move", "wait_for_turn"):
        return {"seat_token": seat.token}
    if seat and name == "get_result":
        return {"seat_token": seat.token, "match_id": seat.grant.match_id}
    if seat and name == "get_match":
        return {"match_id": seat.grant.match_id}
    return {}
