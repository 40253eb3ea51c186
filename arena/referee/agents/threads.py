"""Calls an agent without waiting for it, on a thread or on the arena's own event loop."""

import asyncio
import ctypes
import inspect
import threading
import time
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from arena.core.agent import Agent, Turn
from arena.inputs.user_files import as_no_answer
from arena.referee.agents.answers import Answer

T = TypeVar("T")


@cache
def _arenas_loop() -> asyncio.AbstractEventLoop:
    """Return the loop for calls to models and remote agents. No user's code runs on it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="arena-agents", daemon=True).start()
    return loop


_making_loop = threading.Lock()


def run_beside_agents(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run a coroutine on the loop that calls models and remote agents."""
    with _making_loop:
        loop = _arenas_loop()
    return asyncio.run_coroutine_threadsafe(work, loop)


def stop_thread(thread: threading.Thread) -> None:
    """Raise SystemExit in a thread when it next runs Python, so that it cannot starve others."""
    if thread.ident is not None and thread.is_alive():
        ident, error = ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, error)


def call_on_thread(agent: Agent, turn: Turn) -> Answer:
    answer, guard, is_calling = Answer(), threading.Lock(), False

    async def finish(pending: Awaitable[Any]) -> None:
        try:
            answer.settle(await pending)
        except BaseException as error:
            answer.settle(failure=as_no_answer(error))

    def call() -> None:
        nonlocal is_calling
        try:
            try:
                is_calling = True
                reply = agent(turn)
            finally:
                with guard:
                    is_calling, answer.cpu_s = False, time.thread_time()
        except BaseException as error:
            answer.settle(failure=as_no_answer(error))
            return
        if isinstance(reply, Answer):
            answer.follow(reply)
        elif inspect.isawaitable(reply):
            running = run_beside_agents(finish(reply))
            answer.add_done_callback(lambda _: running.cancel())
        else:
            answer.settle(reply)

    def stop(_: object) -> None:
        with guard:
            if is_calling:
                stop_thread(thread)

    thread = threading.Thread(target=call, name=f"arena-seat-{turn.seat}", daemon=True)
    answer.add_done_callback(stop)
    thread.start()
    return answer
