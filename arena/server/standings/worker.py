"""A process that verifies and fits, so that no move waits on either. It never sees a secret."""

import asyncio
import os
import sys
from contextlib import redirect_stdout, suppress

import orjson

from arena.core.data import Json, JsonObject
from arena.core.errors import ArenaError
from arena.inputs.user_code import finder
from arena.ledger.rotation import ArenaKey
from arena.server.standings.identity import Identity
from arena.verifier.evidence import Evidence
from arena.verifier.verify import verify_transcript

TIME_LIMIT_S = 300

_LONGEST_ANSWER = 2**24


class WorkerFailed(ArenaError):
    pass


class ScoringWorker:
    """Started by the first question. It also ends if the server dies, which closes its input."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    async def ask(self, question: JsonObject) -> Json:
        try:
            async with asyncio.timeout(TIME_LIMIT_S):
                return orjson.loads(await self._exchange(orjson.dumps(question) + b"\n"))
        except (OSError, ValueError) as error:
            await self.dismiss()
            cause = "ran out of time" if isinstance(error, TimeoutError) else "stopped"
            raise WorkerFailed(f"the process that counts it {cause}") from None

    async def _exchange(self, line: bytes) -> bytes:
        pipe = asyncio.subprocess.PIPE
        self._process = self._process or await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__),
            stdin=pipe,
            stdout=pipe,
            limit=_LONGEST_ANSWER,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # out of reach of the server's Ctrl-C
        )
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(line)
        await self._process.stdin.drain()
        return await self._process.stdout.readline()

    async def dismiss(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def answer(question: JsonObject) -> Json:
    from arena.server.standings.board import board_from  # loads SciPy
    from arena.server.standings.figures import figures_in

    if "results" in question:
        identities = {agent: Identity(**who) for agent, who in question["identities"].items()}
        return board_from(question["results"], identities)
    evidence = Evidence([ArenaKey.from_pem(question["key"].encode())])
    transcript = question["transcript"].encode()
    report = verify_transcript(transcript, evidence, finder(question["own"]))
    return figures_in(report, orjson.loads(transcript.partition(b"\n")[0])["event"])


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    answers = sys.stdout.buffer
    with redirect_stdout(sys.stderr), suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            answers.write(orjson.dumps(answer(orjson.loads(line))) + b"\n")
            answers.flush()


if __name__ == "__main__":
    _main()
