"""Runs async agents that were passed from Python, on one shared event loop.

Sharing the loop lets them share a client or a lock. While one of them blocks it, the others' clocks
are stopped. If it is still blocking when its time is up, the loop is abandoned, and the others are
called again on a new one.
"""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from arena.core.agent import Agent, Turn
from arena.inputs.user_files import as_no_answer
from arena.referee.agents.answers import Answer
from arena.referee.agents.threads import stop_thread

_LOOK_EVERY_S = 0.02
_PATIENCE_S = 0.5
"""How long a block may last if nobody is known to cause it, or if a clock cannot be stopped."""
_MOST_MOVES = 16


@dataclass(eq=False)
class _Call:
    agent: Agent
    turn: Turn
    answer: Answer = field(default_factory=Answer)
    clock_began: float = field(default_factory=time.monotonic)
    moves: int = 0

    def stop_clock(self, seconds: float) -> None:
        self.turn.stop_clock(seconds)
        self.clock_began += seconds


_running_call: ContextVar[_Call | None] = ContextVar("arena_call", default=None)
_lock = threading.RLock()


class _Loop:
    """One event loop, and a thread that watches whether it is blocked."""

    current: "_Loop | None" = None

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_task_factory(self._make_task)
        self._owners: WeakKeyDictionary[Any, _Call | None] = WeakKeyDictionary()
        self._calls: set[_Call] = set()
        self._is_left = False
        self._has_calls = threading.Event()
        self._thread = threading.Thread(target=self._run, name="arena-async-agents", daemon=True)
        self._thread.start()
        threading.Thread(target=self._watch, name="arena-loop-watch", daemon=True).start()

    def _make_task(self, loop: Any, work: Any, **options: Any) -> asyncio.Task[Any]:
        task = asyncio.Task(work, loop=loop, **options)
        self._owners[task] = _running_call.get()
        return task

    def _run(self) -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # from an agent's task
                self._loop.run_forever()
                self._loop.close()
                return

    def start(self, call: _Call, pending: Awaitable[Any] | None) -> None:
        async def finish() -> None:
            _running_call.set(call)
            self._owners[asyncio.current_task()] = call
            try:
                if call not in self._calls:
                    if isinstance(pending, Coroutine):
                        pending.close()
                    return
                reply = pending or call.agent(call.turn)
                call.answer.settle(await reply if inspect.isawaitable(reply) else reply)
            except BaseException as error:
                if call in self._calls:
                    call.answer.settle(failure=as_no_answer(error))

        def end(_: object) -> None:
            self._calls.discard(call)
            if call.answer.cancelled() and not self._is_left:
                running.cancel()

        self._calls.add(call)
        self._has_calls.set()
        running = asyncio.run_coroutine_threadsafe(finish(), self._loop)
        call.answer.add_done_callback(end)

    def _watch(self) -> None:
        while not self._is_left:
            self._has_calls.wait()
            self._has_calls.clear()
            while self._calls and not self._is_left:
                time.sleep(_LOOK_EVERY_S)
                self._wait_out_block()

    def _wait_out_block(self) -> None:
        is_free = threading.Event()
        self._loop.call_soon_threadsafe(is_free.set)
        began = looked = time.monotonic()
        while not is_free.wait(_LOOK_EVERY_S):
            task, now = asyncio.current_task(self._loop), time.monotonic()
            blocker = self._owners.get(task) if task else None
            others = [call for call in list(self._calls) if call is not blocker]
            for call in others:
                if call.moves < _MOST_MOVES:
                    call.stop_clock(now - looked)
            looked = now
            can_wait = blocker and all(call.turn.seating.is_local for call in others)
            if (blocker and blocker.answer.cancelled()) or (
                now - began > _PATIENCE_S and not (can_wait and blocker in self._calls)
            ):
                self._leave_to(blocker)
                return

    def _leave_to(self, blocker: _Call | None) -> None:
        with _lock:
            self._is_left = True
            _Loop.current = fresh = _Loop()
            for call in self._calls - {blocker}:
                self._calls.discard(call)
                call.moves += 1
                if call.moves < _MOST_MOVES:
                    call.stop_clock(time.monotonic() - call.clock_began)
                fresh.start(call, None)

        def stop(_: object) -> None:
            if blocker is None or blocker.answer.cancelled():
                stop_thread(self._thread)
            self._loop.call_soon_threadsafe(self._cancel_all)

        if blocker:
            blocker.answer.add_done_callback(stop)
        else:
            stop(None)

    def _cancel_all(self) -> None:
        tasks = asyncio.all_tasks(self._loop)
        for task in tasks:
            task.cancel()
        ending = asyncio.gather(*tasks, asyncio.sleep(0), return_exceptions=True)
        ending.add_done_callback(lambda _: self._loop.stop())


def on_shared_loop(agent: Agent) -> Agent:
    """Wrap an agent so that any awaitable that it returns runs on the shared loop."""

    def act(turn: Turn) -> Any:
        reply = agent(turn)
        if isinstance(reply, Answer) or not inspect.isawaitable(reply):
            return reply
        call = _Call(agent, turn)
        with _lock:
            _Loop.current = _Loop.current or _Loop()
            _Loop.current.start(call, reply)
        return call.answer

    return act
