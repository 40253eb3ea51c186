"""Searches that callers ask for. Each runs in a process of its own, so matches never wait on it."""

import asyncio
import logging
import os
import sys
from contextlib import redirect_stdout, suppress

import orjson

from arena.core.catalog import identity_of
from arena.core.data import JsonObject
from arena.core.errors import ArenaError, InputError
from arena.inputs.user_code import load_mechanism
from arena.server.limits import OverLimit

logger = logging.getLogger(__name__)

MOST_WAITING = 4

_BUSY, _RETRY_S = "other searches are waiting their turn", 5


class SearchQueue:
    def __init__(self, time_limit_s: int) -> None:
        self._time_limit_s = time_limit_s
        self._one_at_a_time = asyncio.Lock()
        self._waiting = 0

    async def run(self, errand: JsonObject) -> JsonObject:
        if self._waiting >= MOST_WAITING:
            raise OverLimit(_BUSY, _RETRY_S)
        has_waited = self._waiting > 0
        self._waiting += 1
        try:
            async with asyncio.timeout(self._time_limit_s), self._one_at_a_time:
                answer = await self._in_a_process(errand)
        except TimeoutError:
            if has_waited:  # it did not have all its time
                raise OverLimit(_BUSY, _RETRY_S) from None
            raise InputError(
                f"it was not done in {self._time_limit_s} s; try a smaller problem"
            ) from None
        finally:
            self._waiting -= 1
        if "error" in answer:
            raise InputError(answer["error"])
        return answer

    @staticmethod
    async def _in_a_process(errand: JsonObject) -> JsonObject:
        pipe = asyncio.subprocess.PIPE
        # -P keeps the working folder off the path, so that a stray file there is never imported.
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=pipe
        )
        try:
            answer, complaint = await process.communicate(orjson.dumps(errand))
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            logger.error("a search failed: %s", complaint.decode(errors="replace")[-2000:])
            raise ArenaError("the search failed; the operator's log says why")
        parsed: JsonObject = orjson.loads(answer)
        return parsed


def _do(errand: JsonObject) -> JsonObject:
    kind, request = load_mechanism(errand["spec"]), errand["request"]
    if identity_of(kind) != errand["identity"]:
        raise InputError(f"the source of {kind.name} has changed since the arena started")
    if errand["name"] == "check":
        from arena.api.check import check

        return check(kind, **request).to_json()
    from arena.api.clear import clear_request

    cleared = clear_request(kind, request)
    return {**cleared.to_json(), "csv": cleared.to_csv().decode("utf-8-sig")}


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        with redirect_stdout(sys.stderr):
            answer = _do(orjson.loads(sys.stdin.buffer.read()))
    except InputError as error:
        answer = {"error": str(error)}
    sys.stdout.buffer.write(orjson.dumps(answer))


if __name__ == "__main__":
    _main()
