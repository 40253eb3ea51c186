"""Sends one seat's messages to an A2A agent, and follows the task that each may start."""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx
from a2a.client import Client
from a2a.types import (
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    StreamResponse,
    Task,
    TaskState,
    TaskStatus,
)
from a2a.utils import errors

from arena.client.outbound.a2a_reply import is_internal, spoken_parts
from arena.client.outbound.addresses import MAX_RESPONSE_BYTES, TOO_LONG
from arena.core.errors import ArenaError, InputError

CANCEL_TIMEOUT_S = 2

_BUSY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_ANSWERED = (TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED)
_NOT_THE_AGENTS_FAULT = (TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_AUTH_REQUIRED)
_CANNOT_BE_POLLED = (
    errors.TaskNotFoundError,
    errors.MethodNotFoundError,
    errors.UnsupportedOperationError,
)
_FIRST_POLL_S, _SLOWEST_POLL_S = 0.02, 1.0
_MOST_FAILED_POLLS = 5

Places = list[list[Part]]
"""Where an answer may be: the parts of a message, or of a task's artifacts and of its status."""


class AgentFailed(ArenaError):
    """The agent was reached, and its task ended without an answer."""


class _CannotPoll(Exception):
    """The agent keeps no tasks, so its answer must be waited for in the call itself."""


@dataclass
class _Task:
    """What is known so far of an agent's task."""

    id: str = ""
    status: TaskStatus = field(default_factory=TaskStatus)
    artifacts: dict[str, list[Part]] = field(default_factory=dict)
    earlier: dict[str, list[Part]] = field(default_factory=dict)
    """The artifacts as they were before the present message. They answer an earlier one."""
    internal_artifacts: set[str] = field(default_factory=set)
    size: int = 0

    def take_whole(self, task: Task) -> None:
        self.id, self.status, self.artifacts, self.size = task.id, task.status, {}, 0
        for artifact in task.artifacts:
            self.take(artifact, append=True)

    def take(self, artifact: Artifact, append: bool) -> None:
        kept = self.artifacts.setdefault(artifact.artifact_id, [])
        if not append:
            self.size -= sum(part.ByteSize() for part in kept)
            kept.clear()
            self.earlier.pop(artifact.artifact_id, None)
        if is_internal(artifact):  # later chunks of it may not repeat the mark
            self.internal_artifacts.add(artifact.artifact_id)
        parts = [] if artifact.artifact_id in self.internal_artifacts else spoken_parts(artifact)
        for part in parts:
            kept.append(Part())
            kept[-1].CopyFrom(part)  # a part would otherwise keep its whole event in memory
            self.size += part.ByteSize()
        if self.size > MAX_RESPONSE_BYTES:
            raise InputError(TOO_LONG)

    def new_parts(self) -> list[Part]:
        new = []
        for name, parts in self.artifacts.items():
            old = self.earlier.get(name, [])
            new += parts[len(old) :] if parts[: len(old)] == old else parts
        return new


def _is_a_refusal(error: Exception) -> bool:
    """Whether the agent turned a message down, and so did no work on it."""
    if isinstance(error.__cause__, httpx.HTTPStatusError):
        return error.__cause__.response.status_code in (400, 404, 409, 410, 422)
    if isinstance(error, errors.InternalError):
        return "context" in str(error).lower()
    return isinstance(error, errors.A2AError) and error.__cause__ is None


class Conversation:
    """One seat's exchange with an A2A agent.

    It proposes a context id, and switches to the agent's own id if the agent answers with one,
    unless `is_context_fixed`.
    """

    def __init__(self, context_id: str, is_context_fixed: bool) -> None:
        self._context_id, self._is_context_fixed = context_id, is_context_fixed
        self._waiting: _Task | None = None  # a task that needs input, which the next message gives
        self._may_poll = True

    async def send(self, client: Client, parts: Sequence[Part]) -> Places:
        """Send a message and wait for its answer. If the wait is cancelled, so is the task."""
        waiting, self._waiting = self._waiting, None
        context_id = self._context_id
        while True:
            task = _Task()
            if waiting:
                earlier = {name: list(parts) for name, parts in waiting.artifacts.items()}
                task = replace(waiting, status=TaskStatus(), earlier=earlier)
            message = Message(context_id=context_id, task_id=task.id, parts=parts)
            message.role, message.message_id = Role.ROLE_USER, uuid.uuid4().hex
            try:
                return await self._answer_to(client, message, task, waiting)
            except _CannotPoll:
                self._may_poll, waiting = False, None
            except asyncio.CancelledError:
                await _cancel(client, task)
                raise
            except Exception as error:
                if task.status.state in _BUSY:
                    await _cancel(client, task)
                if task.status.state or not _is_a_refusal(error):
                    raise
                # The agent may have forgotten the task, or may take only contexts of its own.
                if not waiting and (self._is_context_fixed or not context_id):
                    raise
                context_id, waiting = context_id if waiting else "", None

    async def _answer_to(
        self, client: Client, message: Message, task: _Task, waiting: _Task | None
    ) -> Places:
        # A new task can be cancelled only once its id is known, so it is not waited for blindly.
        at_once = self._may_poll and not waiting
        options = SendMessageConfiguration(history_length=0, return_immediately=at_once)
        events: Any = client.send_message(
            SendMessageRequest(message=message, configuration=options)
        )
        try:
            async with aclosing(events):
                async for event in events:
                    self._take_context(event, message.context_id)
                    if event.HasField("message"):
                        return [spoken_parts(event.message)]
                    _absorb(task, event)
                    # A stream may begin with the task as it stood before this message.
                    is_old = waiting and task.status == waiting.status
                    if task.status.state and task.status.state not in _BUSY and not is_old:
                        break
        except errors.A2AError as error:
            is_dropped = isinstance(error.__cause__, httpx.TransportError)
            if not (is_dropped and task.status.state in _BUSY):
                raise
        try:
            await _poll(client, task)
        except _CANNOT_BE_POLLED:
            if at_once:
                raise _CannotPoll from None
            raise
        return self._places_in(task)

    def _take_context(self, event: StreamResponse, sent: str) -> None:
        given = getattr(event, event.WhichOneof("payload") or "message").context_id
        if not self._is_context_fixed:
            self._context_id = given or (self._context_id if sent else "")

    def _places_in(self, task: _Task) -> Places:
        state, said = task.status.state, spoken_parts(task.status.message)
        if state not in _ANSWERED:
            name = TaskState.Name(state).removeprefix("TASK_STATE_").lower()
            words = "".join(part.text for part in said)
            failure = InputError if state in _NOT_THE_AGENTS_FAULT else AgentFailed
            raise failure(f"its task is {name}: {words}" if words else f"its task is {name}")
        new = task.new_parts()
        # Only in a new task can an agent repeat an artifact and have it read, or shed old ones.
        is_stuck = (task.size and not new and not said) or task.size > MAX_RESPONSE_BYTES // 4
        if state == TaskState.TASK_STATE_INPUT_REQUIRED and not is_stuck:
            self._waiting = task
        return [new, said]


def _absorb(task: _Task, event: StreamResponse) -> None:
    if event.HasField("task"):
        task.take_whole(event.task)
    elif event.HasField("status_update"):
        task.id, task.status = event.status_update.task_id, event.status_update.status
    else:
        task.id = event.artifact_update.task_id
        task.take(event.artifact_update.artifact, event.artifact_update.append)


async def _poll(client: Client, task: _Task) -> None:
    pause, failures = _FIRST_POLL_S, 0
    while task.status.state in _BUSY:
        await asyncio.sleep(pause)
        try:
            latest = await client.get_task(GetTaskRequest(id=task.id, history_length=0))
        except errors.A2AError as error:
            failures += 1
            if failures > _MOST_FAILED_POLLS or isinstance(error, _CANNOT_BE_POLLED):
                raise
            pause = max(pause * 2, 0.25)
        else:
            task.take_whole(latest)
            pause, failures = min(pause * 1.25, _SLOWEST_POLL_S), 0


async def _cancel(client: Client, task: _Task) -> None:
    """Ask the agent to stop a task whose answer nobody will read. The agent may refuse."""
    if task.id:
        with suppress(Exception):
            request = CancelTaskRequest(id=task.id)
            await asyncio.wait_for(client.cancel_task(request), CANCEL_TIMEOUT_S)
