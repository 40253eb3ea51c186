"""Runs slow work in a low-priority subprocess, so that no move waits on it.

The server writes each question to the process as one line of JSON, and reads one line back.
"""

import asyncio
import logging
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import redirect_stdout, suppress

import orjson

from arena.core.data import Json, JsonObject
from arena.core.errors import ArenaError

logger = logging.getLogger(__name__)
_LONGEST_ANSWER = 2**24


class WorkerFailed(ArenaError):
    """A worker's process ended without an answer."""


class JsonWorker:
    """A subprocess that runs `python -m module`, where the module calls `serve_questions`.

    A `persistent` worker keeps its process until `close`, or until the server dies and so closes
    its input. Any other starts a new process for each question. Ask one question at a time.
    """

    def __init__(self, module: str, persistent: bool = False) -> None:
        self._module, self._persistent = module, persistent
        self._process: Process | None = None

    async def ask(self, question: JsonObject) -> Json:
        """Return the worker's answer, or raise WorkerFailed. Cancelling kills the process."""
        is_kept = False
        try:
            answer = orjson.loads(await self._exchange(orjson.dumps(question) + b"\n"))
            is_kept = self._persistent
        except (OSError, ValueError):
            raise WorkerFailed("a worker process failed; the operator's log says why") from None
        finally:
            if not is_kept:
                await self.close()
        return answer

    async def _exchange(self, line: bytes) -> bytes:
        # -P keeps the working folder off the path, so that a stray file there is never imported.
        process = self._process = self._process or await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", self._module),
            stdin=PIPE,
            stdout=PIPE,
            stderr=None if self._persistent else PIPE,
            limit=_LONGEST_ANSWER,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=self._persistent,  # out of reach of the server's Ctrl-C
        )
        if self._persistent and process.stdin and process.stdout:
            process.stdin.write(line)
            await process.stdin.drain()
            return await process.stdout.readline()
        answer, complaint = await process.communicate(line)
        if process.returncode:
            logger.error("%s failed: %s", self._module, complaint.decode(errors="replace")[-2000:])
        return answer

    async def close(self) -> None:
        """Kill the process, if there is one. The next question starts another."""
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            if self._persistent:  # another's pipes may be held open by a child of its own
                await process.wait()


def serve_questions(answer: Callable[[JsonObject], Json]) -> None:
    """Answer each line of standard input. This is the whole program of a worker's process."""
    if hasattr(os, "nice"):
        os.nice(10)
    answers = sys.stdout.buffer
    with redirect_stdout(sys.stderr), suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            answers.write(orjson.dumps(answer(orjson.loads(line))) + b"\n")
            answers.flush()
