"""Agents that run in processes of their own, where a deadline holds whatever they do.

A seat keeps one process for its whole match, and its `memory` lives there. Processes are used
again by later matches. A late call is interrupted, and its process is killed if that fails.
"""

import threading
import weakref
from collections.abc import Callable
from itertools import count
from typing import Self

from arena.core.agent import SeatContext, Turn
from arena.referee.agents.answers import Answer
from arena.referee.agents.pipe import AgentPipe, stopping
from arena.referee.agents.worker import Loaded, Source

MAX_PROCESSES = 32
"""The most processes for one agent. Any further seats share them, and take turns."""

_SEATS = "arena.processes"
_seat_numbers = count()


class _Seat:
    """A seat's hold on a process. It lives in the seat's memory, and is released with it."""

    def __init__(self, process: AgentPipe) -> None:
        self.number, self.process = next(_seat_numbers), process

    def __del__(self) -> None:
        self.process.forget(self.number)


def release_processes(seating: SeatContext) -> None:
    """Free a seat's processes when its match is over, without waiting for garbage collection."""
    for memory in seating.memory, seating.memory.get("arena.extractor", {}):
        memory.pop(_SEATS, None)


def _close_all(processes: list[AgentPipe]) -> None:
    for process in processes:
        process.begin_closing()
    for process in processes:
        process.wait_until_closed()


class ProcessAgent:
    """An agent that is loaded and called in child processes. A call returns an Answer at once."""

    def __init__(self, source: Source) -> None:
        """Raises InputError if the agent cannot be loaded."""
        self._source, self._lock = source, threading.Lock()
        self._processes = [AgentPipe(source, None)]
        self._finalizer = weakref.finalize(self, _close_all, self._processes)
        try:
            self.loaded: Loaded = self._processes[0].loaded.result()
        except BaseException:
            self.close()
            raise
        if self.loaded.families is not None:
            self.families = self.loaded.families

    def close(self) -> None:
        """End its processes. That also happens when it is dropped, and when Python exits."""
        with self._lock:
            self._finalizer()

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Callable[..., object], tuple[Source]]:
        return ProcessAgent, (self._source,)

    def __call__(self, turn: Turn) -> Answer:
        with self._lock:
            if not self._finalizer.alive:
                (answer := Answer()).settle(failure=stopping())
                return answer
            seats = turn.memory.setdefault(_SEATS, {})
            seat: _Seat | None = seats.get(id(self))
            if seat:
                seat.process.withdraw(seat.number, before=turn.turn)
            if seat is None or not self._can_stay(seat):
                seat = seats[id(self)] = _Seat(self._free_process(turn.seating))
                # A remote arena may never say that a match is over, so there a seat has a claim
                # only once it has put something in its memory.
                if turn.seating.is_local:
                    seat.process.claims.add(seat.number)
            return seat.process.submit(seat.number, turn)

    @staticmethod
    def _can_stay(seat: _Seat) -> bool:
        process = seat.process
        return seat.number in process.claims or not (process.claims or process.unanswered)

    def _free_process(self, seating: SeatContext) -> AgentPipe:
        for process in self._processes:
            # One that is still ending a late call is worth waiting for, if the clock can stop.
            waits = [a for a in process.unanswered if not (seating.is_local and a.done())]
            if not (process.claims or waits):
                return process
        if len(self._processes) >= MAX_PROCESSES:
            return min(self._processes, key=lambda each: (len(each.unanswered), len(each.claims)))
        self._processes.append(AgentPipe(self._source, self.loaded))
        return self._processes[-1]
