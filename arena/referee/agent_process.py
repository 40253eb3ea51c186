"""Agents that run in processes of their own, where a deadline holds whatever they do.

A seat keeps one process for its whole match, and its `memory` lives there. Processes are used
again by later matches. A late call is interrupted, and its process is killed if that fails.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from itertools import count
from queue import SimpleQueue
from typing import Any, NamedTuple, Self

from arena.core.agent import NoAnswer, Seating, Turn
from arena.core.errors import InputError
from arena.referee.agent_worker import INTERRUPT, Loaded, Source
from arena.referee.answers import Answer

MAX_PROCESSES = 32
"""For one agent. Any further seats share them, and take turns."""
LOAD_LIMIT_S = 120

_GRACE_S = 1
_EXIT_S = 2
_SEATS = "arena.processes"
_SENT_ONCE = [f.name for f in fields(Seating) if f.name not in ("memory", "attached", "pauses")]
_PROGRAM = (
    "import sys; parent, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from arena.referee.agent_worker import main; main(int(parent))"
)
_seat_numbers = count()


class _Seat:
    """Kept in a seat's memory here. When that is dropped, the seat's process is free again."""

    def __init__(self, process: "_Process") -> None:
        self.number, self.process = next(_seat_numbers), process

    def __del__(self) -> None:
        self.process.forget(self.number)


def release_processes(seating: Seating) -> None:
    """Say that a seat's match is over, without waiting for the garbage collector."""
    seating.memory.pop(_SEATS, None)


class _Job(NamedTuple):
    seat: int
    turn: Turn
    answer: Answer
    queued_at: float | None
    """When it began to wait, if its process was not ready for it."""


class _Process:
    """One child process, which is replaced if it dies, and the thread that talks to it."""

    def __init__(self, source: Source, first: Loaded | None) -> None:
        self._source, self._first = source, first
        self.loaded = Answer()
        self.claims: set[int] = set()
        """The seats that no other should share it with."""
        self.unanswered: deque[Answer] = deque()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._known: set[int] = set()
        self._ended: deque[int] = deque()
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._doing: object = None
        self._is_ready = self._is_closed = self._has_stray_threads = False
        self._thread = threading.Thread(target=self._run, name="arena-agent-pipe", daemon=True)
        self._thread.start()

    def forget(self, seat: int) -> None:
        self.claims.discard(seat)
        self._ended.append(seat)

    def submit(self, seat: int, turn: Turn) -> Answer:
        answer, queued_at = Answer(), None
        if self.unanswered or not self._is_ready or self._has_stray_threads:
            queued_at = time.monotonic()
            turn.stop_clock(LOAD_LIMIT_S)  # what is not needed is taken back when the call begins
        self.unanswered.append(answer)
        answer.add_done_callback(self._interrupt)
        self._jobs.put(_Job(seat, turn, answer, queued_at))
        return answer

    def _interrupt(self, answer: Any) -> None:
        if not answer.cancelled():
            return
        with self._lock:
            if self._doing is answer and self._child:
                if INTERRUPT:
                    self._child.send_signal(INTERRUPT)
                self._kill_after(_GRACE_S if INTERRUPT else 0, answer)

    def _kill_after(self, seconds: float, doing: object) -> threading.Timer:
        def kill() -> None:
            with self._lock:
                if self._doing is doing:
                    self._kill()

        timer = threading.Timer(seconds, kill)
        timer.daemon = True
        timer.start()
        return timer

    def _kill(self) -> None:
        """The child, and whatever it has started."""
        if child := self._child:
            if sys.platform == "win32":
                child.kill()
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)

    def begin_closing(self) -> None:
        with self._lock:
            self._is_closed = True
            self._jobs.put(None)
            if self._doing:
                self._kill()

    def wait_until_closed(self) -> None:
        if threading.current_thread() is not self._thread:
            self._thread.join(2 * _EXIT_S)

    def _run(self) -> None:
        try:
            self.loaded.settle(self._start())
        except (InputError, NoAnswer) as error:
            self.loaded.settle(failure=error)
        while self._do(self._jobs.get()):
            pass
        self._stop(_EXIT_S)

    def _start(self) -> Loaded:
        command = [sys.executable, "-c", _PROGRAM, str(os.getpid())]
        command += [str(each) for each in sys.path]
        began, loading = time.monotonic(), object()
        limit = self._kill_after(LOAD_LIMIT_S, loading)
        try:
            with self._lock:
                if self._is_closed:
                    raise _stopping()
                self._doing, pipe = loading, subprocess.PIPE
                self._child = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, start_new_session=True
                )
            kind, said = self._exchange(self._source, None)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if self._child is None:
                raise NoAnswer("provider", f"no process could be started: {error}") from None
            is_late = time.monotonic() - began >= LOAD_LIMIT_S
            ending = self._stop(0)
            cause = f"it took more than {LOAD_LIMIT_S} seconds" if is_late else ending
            kind, said = "refused", f"the agent {self._source.name} failed to load: {cause}"
        finally:
            self._doing = None
            limit.cancel()
        if kind == "refused":
            self._stop(0)
            raise InputError(said)
        loaded: Loaded = said
        first = self._first = self._first or loaded
        if first.fingerprint and first.fingerprint.files != said.fingerprint.files:
            self._stop(0)
            raise NoAnswer("provider", "its source was changed after the run began")
        self._is_ready = True
        return loaded

    def _stop(self, patience_s: float) -> str:
        """End the child, and say how it ended. Given time, it can still write out its files."""
        child, self._is_ready, self._has_stray_threads = self._child, False, False
        self._known.clear()
        if child is None:
            return ""
        assert child.stdin is not None
        assert child.stdout is not None
        for pipe in child.stdin, child.stdout:
            with suppress(OSError):
                pipe.close()
        if patience_s:
            with suppress(subprocess.TimeoutExpired):
                child.wait(patience_s)
        with self._lock:
            self._kill()
            self._child = None
        return f"its process ended with code {child.wait()}"

    def _do(self, job: _Job | None) -> bool:
        if job is None:
            return False
        reply, failure = None, None
        try:
            reply = None if job.answer.done() else self._call(job)
        except NoAnswer as error:
            failure = NoAnswer(error.cause, str(error))  # a traceback would keep the seat alive
        except InputError as error:
            failure = NoAnswer("error", str(error))
        except Exception:  # the pipe broke, or holds something other than a message
            failure = NoAnswer("error", self._stop(0))
        with self._lock:
            self._doing = None
        self.unanswered.popleft()
        job.answer.settle(reply, _stopping() if failure and self._is_closed else failure)
        return True

    def _call(self, job: _Job) -> Any:
        seat, turn, answer, queued_at = job
        if self._has_stray_threads and not self.claims & self._known:
            self._stop(0)
        if not self._is_ready:
            self._start()
        with self._lock:
            if self._is_closed or answer.done():
                raise _stopping()
            self._doing = answer
        if queued_at is not None:
            turn.stop_clock(time.monotonic() - queued_at - LOAD_LIMIT_S)
        ended = [self._ended.popleft() for _ in range(len(self._ended))]
        self._known.difference_update(ended)
        new = None if seat in self._known else {n: getattr(turn.seating, n) for n in _SENT_ONCE}
        self._known.add(seat)
        bare = turn._replace(seating=None, forms=None)  # type: ignore[arg-type]
        kind, said, has_memory = self._exchange((ended, seat, new, bare), job)
        if has_memory and _SEATS in turn.memory:
            self.claims.add(seat)
        if kind == "failure":
            cause, detail, has_threads = said
            self._has_stray_threads |= has_threads
            raise NoAnswer(cause, detail)
        return said

    def _exchange(self, request: object, job: _Job | None) -> Any:
        """Send a request, and attend to the child until it has answered."""
        assert self._child is not None
        assert self._child.stdout is not None
        self._send(request)
        while True:
            match message := pickle.load(self._child.stdout):
                case "print", text:
                    with suppress(OSError, ValueError):
                        print(text, end="", flush="\n" in text)
                case "attach", attachment:
                    if job and not job.answer.done():
                        job.turn.seating.attached.append(attachment)
                case "ask", wanted if job:
                    self._send(_look_up(wanted, job))
                case _:
                    return message

    def _send(self, message: object) -> None:
        assert self._child is not None
        assert self._child.stdin is not None
        self._child.stdin.write(pickle.dumps(message))
        self._child.stdin.flush()


def _stopping() -> NoAnswer:
    return NoAnswer("provider", "the arena is stopping")


def _look_up(wanted: str, job: _Job) -> tuple[object, str | None]:
    """What the agent asked for, or else why it cannot be had."""
    try:
        if wanted == "input":
            return _typed_line(job.answer), None
        return (
            job.turn.action_schema if wanted == "action_schema" else job.turn.example_action,
            None,
        )
    except Exception as error:
        return None, f"{wanted} is not to be had: {type(error).__name__}"


def _typed_line(answer: Answer) -> str:
    """Read on another thread, since nobody may ever type it and the deadline must still hold."""
    line = Answer()

    def read() -> None:
        try:
            sys.stdout.flush()
            line.settle(sys.stdin.readline())
        except (OSError, ValueError) as error:
            line.settle(failure=error)

    answer.add_done_callback(lambda _: line.cancel())
    threading.Thread(target=read, name="arena-agent-input", daemon=True).start()
    return str(line.result())


def _close_all(processes: list[_Process]) -> None:
    for process in processes:
        process.begin_closing()
    for process in processes:
        process.wait_until_closed()


class ProcessAgent:
    """An agent that is loaded and called in child processes. A call returns an Answer at once."""

    def __init__(self, source: Source) -> None:
        """Raises InputError if the agent cannot be loaded."""
        self._source, self._lock = source, threading.Lock()
        self._processes = [_Process(source, None)]
        self._finalizer = weakref.finalize(self, _close_all, self._processes)
        try:
            self.loaded: Loaded = self._processes[0].loaded.result()
        except BaseException as error:
            self.close()
            if isinstance(error, NoAnswer):
                raise InputError(str(error)) from None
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
                (answer := Answer()).settle(failure=_stopping())
                return answer
            seats = turn.memory.setdefault(_SEATS, {})
            seat: _Seat | None = seats.get(id(self))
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

    def _free_process(self, seating: Seating) -> _Process:
        for process in self._processes:
            # One that is still ending a late call is worth waiting for, if the clock can stop.
            waits = [a for a in list(process.unanswered) if not (seating.is_local and a.done())]
            if not (process.claims or waits):
                return process
        if len(self._processes) >= MAX_PROCESSES:
            return min(self._processes, key=lambda each: (len(each.unanswered), len(each.claims)))
        self._processes.append(_Process(self._source, self.loaded))
        return self._processes[-1]
