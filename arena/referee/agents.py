"""Finding agent functions, and running those that may hang."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from functools import cache
from typing import Any, NamedTuple

from arena.core.agent import Agent, Turn
from arena.core.catalog import find_agent
from arena.core.errors import InputError
from arena.referee.user_code import describe_failure, load_from_file, names_a_file

_MAX_NAME = 64


class Player(NamedTuple):
    name: str
    agent: Agent
    is_builtin: bool
    """Installed agents are trusted to answer at once, and run without a thread or a deadline."""

    def can_play(self, family: str) -> bool:
        return family in getattr(self.agent, "families", (family,))

    def check_can_play(self, mechanism: str, family: str) -> None:
        if not self.can_play(family):
            raise InputError(f"the agent {self.name} cannot play {mechanism}")


def builtin_player(spec: str) -> Player:
    """An installed agent. This is all that a remote caller may name."""
    if len(spec) > _MAX_NAME:
        raise InputError(f"an agent's name and options hold at most {_MAX_NAME} characters")
    return Player(spec, find_agent(spec), is_builtin=True)


def load_player(spec: str | Agent) -> Player:
    """A function, an installed agent or `file.py:function`. For the operator alone."""
    if not isinstance(spec, str):
        agent: Any = spec
    elif names_a_file(spec):
        agent = load_from_file(spec)
    else:
        return builtin_player(spec)
    if not callable(agent):
        raise InputError(f"an agent is a function, not a {type(agent).__name__}")
    name = getattr(agent, "__name__", type(agent).__name__)
    return Player(name[:_MAX_NAME], agent, is_builtin=False)


class AgentFailed(Exception):
    """Stands for whatever an agent raised, so that not even SystemExit ends the match."""


@cache
def _agents_loop() -> asyncio.AbstractEventLoop:
    """Async agents share one loop that is not the referee's, so none can block a deadline."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="arena-agents", daemon=True).start()
    return loop


def start_agent(agent: Agent, turn: Turn) -> Future[Any]:
    """Call an agent elsewhere. Cancel the future to stop waiting; a hung thread is left behind."""
    answer: Future[Any] = Future()

    def settle(action: Any = None, error: BaseException | None = None) -> None:
        if not answer.set_running_or_notify_cancel():
            return
        if error is None:
            answer.set_result(action)
        else:
            answer.set_exception(AgentFailed(describe_failure(error)))

    async def finish(pending: Awaitable[Any]) -> None:
        try:
            action = await pending
        except BaseException as error:
            settle(error=error)
        else:
            settle(action)

    def call() -> None:
        try:
            action = agent(turn)
        except BaseException as error:
            settle(error=error)
            return
        if inspect.isawaitable(action):
            running = asyncio.run_coroutine_threadsafe(finish(action), loop)
            answer.add_done_callback(lambda _: running.cancel())
        else:
            settle(action)

    loop = _agents_loop()
    threading.Thread(target=call, name=f"arena-seat-{turn.seat}", daemon=True).start()
    return answer
