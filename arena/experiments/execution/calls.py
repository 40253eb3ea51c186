"""Limits a run's calls to models and remote agents, and saves replies for a resumed run."""

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import orjson

from arena.core.agent import Agent, NoAnswer, Turn
from arena.core.calls.relay import RELAY, Call, tokens_in, was_stopped
from arena.core.data import JsonObject
from arena.core.errors import ArenaError, InputError
from arena.experiments.plans.plan_file import Limits
from arena.experiments.recorder import Appender
from arena.ledger.canonical import digest
from arena.referee.agents.player import Player, run_beside_agents

_QUEUE_STEP_S = 0.25


class Halt(threading.Event):
    """An event that is set when the run must stop. No new call is made after that."""

    cause: str | None = None
    error: ArenaError | None = None

    def because(self, cause: str) -> None:
        self.cause = self.cause or cause
        self.set()


class ReplyCache:
    """Saves each model reply to disk before it is used, so that a resumed run need not pay again.

    Only the replies of unfinished matches stay in memory.
    """

    def __init__(self, path: Path, is_wanted: Callable[[str], bool]) -> None:
        self._file = Appender(path)
        self.tokens = 0
        self._kept: defaultdict[str, dict[str, JsonObject]] = defaultdict(dict)
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    record = orjson.loads(line)
                    self.tokens += record["tokens"]
                    if is_wanted(record["match"]):
                        self._kept[record["match"]][record["place"]] = record
                except (ValueError, LookupError, TypeError):
                    raise InputError(f"{path}: line {number} is damaged; delete it") from None

    def find(self, match: str, place: str, asked: str) -> JsonObject | None:
        """Return the reply saved at this place in the match, if the prompt was the same."""
        record = self._kept.get(match, {}).get(place)
        if not record or record["asked"] != digest(asked.encode()) or was_stopped(record["reply"]):
            return None
        reply: JsonObject = record["reply"]
        return reply

    def keep(self, match: str, place: str, asked: str, reply: JsonObject) -> None:
        record: JsonObject = {"match": match, "place": place, "reply": reply}
        record["asked"] = digest(asked.encode())
        record["tokens"] = tokens = tokens_in(asked, reply)
        self.tokens += tokens
        self._kept[match][place] = record
        self._file.append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))

    def forget(self, match: str) -> None:
        self._kept.pop(match, None)

    def close(self) -> None:
        self._file.close()


class CallLimiter:
    """Enforces a run's token budget and its limit on concurrent calls.

    Its coroutines all run on the event loop that agents share.
    """

    def __init__(self, replies: ReplyCache, limits: Limits, halt: Halt) -> None:
        self._replies, self._budget, self._halt = replies, limits.budget, halt
        self._slots = asyncio.Semaphore(limits.concurrency)

    @asynccontextmanager
    async def _slot(self, turn: Turn) -> AsyncIterator[None]:
        """Wait until another call is allowed. The wait does not count against the seat's time."""
        queueing = asyncio.ensure_future(self._slots.acquire())
        try:
            await asyncio.sleep(0)
            while not queueing.done():
                turn.stop_clock(_QUEUE_STEP_S)
                await asyncio.wait([queueing], timeout=_QUEUE_STEP_S)
            if self._halt.is_set():
                raise NoAnswer("provider", "the run is stopping")
            yield
        finally:
            if not queueing.cancel():
                self._slots.release()

    async def _relay(self, match: str, turn: Turn, asked: str, call: Call) -> JsonObject:
        made: Counter[tuple[int, int]] = turn.memory.setdefault("arena.calls_made", Counter())
        made[turn.turn, turn.attempt] += 1
        place = f"{turn.seat}/{turn.turn}/{turn.attempt}/{made[turn.turn, turn.attempt]}"
        if (known := self._replies.find(match, place, asked)) is not None:
            return known
        async with self._slot(turn):
            if self._budget is not None and self._replies.tokens >= self._budget:
                self._halt.because(f"its budget of {self._budget:,} tokens is spent")
                raise NoAnswer("provider", "the run's budget is spent")
            reply = await call()
            try:
                self._replies.keep(match, place, asked, reply)
            except ArenaError as error:
                self._halt.error = error
                self._halt.because(str(error))
        return reply

    def wrap(self, match: str, player: Player) -> Player:
        """Return the player, changed so that its calls go through this limiter."""

        async def call_remote(turn: Turn) -> Any:
            async with self._slot(turn):
                return await player.agent(turn)  # type: ignore[misc]

        def relay(turn: Turn, asked: str, call: Call) -> Awaitable[JsonObject]:
            """Move the call to the limiter's loop, since a user's async agent runs on another."""
            return asyncio.wrap_future(run_beside_agents(self._relay(match, turn, asked, call)))

        def relayed(agent: Agent) -> Agent:
            def act(turn: Turn) -> Any:
                turn.memory[RELAY] = relay
                return agent(turn)

            return act

        return player._replace(
            agent=relayed(call_remote if player.via == "called" else player.agent)
        )
