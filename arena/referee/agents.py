"""Finding agent functions, and running those that may hang."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from arena.core.agent import Agent, NoAnswer, Turn
from arena.core.catalog import find_agent
from arena.core.errors import InputError
from arena.referee.user_code import describe_failure

MAX_NAME = 64
HUMAN = "human"

T = TypeVar("T")


class Player(NamedTuple):
    name: str
    agent: Agent
    via: Literal["builtin", "local", "called", "human"]
    """Built-in agents are trusted to answer at once, and run without a thread or a deadline."""
    speaker: Agent | None = None
    """What to ask in place of `agent`, where its answers need reading first."""

    def can_play(self, family: str) -> bool:
        return family in getattr(self.agent, "families", (family,))

    def check_can_play(self, mechanism: str, family: str) -> None:
        if not self.can_play(family):
            raise InputError(f"the agent {self.name} cannot play {mechanism}")


def builtin_player(spec: str) -> Player:
    """An installed agent. This is all that a remote caller may name."""
    if spec == HUMAN:
        raise InputError(
            'a person needs a link: open a match with the seat "invite", or run a plan with "human"'
        )
    if len(spec) > MAX_NAME:
        raise InputError(f"an agent's name and options hold at most {MAX_NAME} characters")
    return Player(spec, find_agent(spec), "builtin")


def as_no_answer(error: BaseException) -> NoAnswer:
    """Whatever an agent raised, so that not even SystemExit ends the match."""
    if isinstance(error, NoAnswer):
        return error
    return NoAnswer("error", f"it raised {describe_failure(error)}")


@cache
def _agents_loop() -> asyncio.AbstractEventLoop:
    """Async agents share one loop that is not the referee's, so none can block a deadline."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="arena-agents", daemon=True).start()
    return loop


def run_beside_agents(work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, _agents_loop())


def start_agent(agent: Agent, turn: Turn) -> Future[Any]:
    """Call an agent elsewhere. Cancel the future to stop waiting; a hung thread is left behind."""
    answer: Future[Any] = Future()

    def settle(action: Any = None, error: BaseException | None = None) -> None:
        if not answer.set_running_or_notify_cancel():
            return
        if error is None:
            answer.set_result(action)
        else:
            answer.set_exception(as_no_answer(error))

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
