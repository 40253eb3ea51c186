"""Streams a match in play as server-sent events. Each update is worked out once, for everyone.

Nothing is sent unless something public has changed, so the stream's timing gives away no more than
its content.
"""

import asyncio
import logging
import time
from collections import OrderedDict
from contextlib import suppress

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from arena.core.data import JsonObject
from arena.core.errors import ArenaError, InputError
from arena.server.limits import OverLimit
from arena.server.operations.service import Service
from arena.server.web.site import HEADERS
from arena.server.web.watching.timeline import LiveTimeline
from arena.store.store import LIVE

logger = logging.getLogger(__name__)

MOST_SPECTATORS = 2000
STALLED_AFTER_S = 10.0

_LEAST_PAUSE_S = 0.2
_PAUSE_FOR_EACH_SPECTATOR_S = 0.02
_MOST_PAUSE_S = 5
_LOOK_EVERY_S = 2
_KEEP_ALIVE_S = 20
_STEPS_IN_AN_EVENT = 500
_IDLE_CHANNELS_KEPT = 16


class Channel:
    """The live steps of one public match, and the streams of its spectators."""

    def __init__(self, service: Service, match_id: str) -> None:
        self.spectators = 0
        self.steps: list[JsonObject] = []
        self.state: JsonObject = {}
        self._service, self._match_id = service, match_id
        self._timeline: LiveTimeline | None = None
        self._length = 0
        self._reading = asyncio.Lock()
        self._changed = asyncio.Event()
        self._last_event = (-1, 0, b"")
        self._following: asyncio.Task[None] | None = None
        self._keep_alive: asyncio.TimerHandle | None = None
        self._sending_since: dict[asyncio.Timeout, float] = {}

    async def catch_up(self) -> None:
        # A reader who hangs up must not free the lock while the thread is still at work.
        await asyncio.shield(self._catch_up())

    async def _catch_up(self) -> None:
        async with self._reading:
            state = await asyncio.to_thread(self._read)
            fresh = self._timeline.steps[len(self.steps) :] if self._timeline else []
            if fresh or state != self.state:
                self.steps += fresh
                self.state, self._last_event = state, (-1, 0, b"")
                self._wake()

    def _read(self) -> JsonObject:
        store = self._service.store
        listing = store.listing(self._match_id)
        if listing["status"] in LIVE:
            lines = store.lines(
                self._match_id, self._timeline.chain.length if self._timeline else 0
            )
            with suppress(InputError):  # a command or a replica may have rules that we lack
                if self._timeline is None:
                    self._timeline, lines = LiveTimeline(lines[0], self._service.find), lines[1:]
                self._timeline.follow(lines)
        is_open = listing["status"] == "open"
        names = [seat["name"] for seat in listing["seats"]] if is_open else None
        return {"status": listing["status"], "names": names}

    def _wake(self) -> None:
        """Wake every stream and drop stalled ones.

        A timer for each would cost as much as its writes.
        """
        for patience, since in self._sending_since.items():
            if time.monotonic() - since > STALLED_AFTER_S and not patience.expired():
                patience.reschedule(0)
        self._changed.set()
        self._changed = asyncio.Event()
        self._wake_after_silence()

    def _wake_after_silence(self) -> None:
        if self._keep_alive:
            self._keep_alive.cancel()
        later = asyncio.get_running_loop().call_later
        self._keep_alive = later(_KEEP_ALIVE_S, self._wake) if self.spectators else None

    async def _follow(self) -> None:
        try:
            while self.spectators and self.state["status"] in LIVE:
                await self._wait_for_a_change()
                await self.catch_up()
                # Each update costs a write for each spectator, so a crowd gets fewer updates.
                pause_s = self.spectators * _PAUSE_FOR_EACH_SPECTATOR_S
                await asyncio.sleep(min(max(pause_s, _LEAST_PAUSE_S), _MOST_PAUSE_S))
        except ArenaError as error:
            logger.warning("match %s cannot be shown: %s", self._match_id, error)

    async def _wait_for_a_change(self) -> None:
        live = await self._service.manager.find(self._match_id)
        if live is None:  # it is over, or a command on this store is playing it
            await asyncio.sleep(_LEAST_PAUSE_S)
            return
        while self.spectators and live.stored.length == self._length:
            await live.next_change(_LOOK_EVERY_S)
        self._length = live.stored.length

    def _event(self, start: int) -> tuple[int, bytes]:
        """Return where the steps from `start` end, and their event. The latest event is cached."""
        if self._last_event[0] != start:
            steps = self.steps[start : start + _STEPS_IN_AN_EVENT]
            data = orjson.dumps({**self.state, "from": start, "steps": steps})
            end = start + len(steps)
            self._last_event = start, end, b"id: %d\ndata: %b\n\n" % (end, data)
        return self._last_event[1:]

    async def stream(self, start: int, send: Send) -> None:
        """Send events until the match ends or the arena stops. Raises TimeoutError on a stall."""
        if self._following is None or self._following.done():
            self._following = self._service.manager.in_background(self._follow())
            self._following.add_done_callback(lambda _: self._wake())
        if self._keep_alive is None:
            self._wake_after_silence()
        position, state, has_waited = min(start, len(self.steps)), None, False
        async with asyncio.timeout(None) as patience:
            while True:
                if position < len(self.steps) or state != self.state:
                    state, (position, chunk) = self.state, self._event(position)
                elif state["status"] not in LIVE or self._following.done():
                    return
                elif has_waited:
                    chunk = b":\n\n"
                else:
                    has_waited = await self._changed.wait()
                    continue
                has_waited, self._sending_since[patience] = False, time.monotonic()
                try:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                finally:
                    del self._sending_since[patience]


class Channels:
    """The channels of the matches that are being watched, and of a few that recently were."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._channels = OrderedDict[str, Channel]()

    async def of(self, match_id: str) -> Channel:
        """Return a match's channel, brought up to date."""
        channel = self._channels.pop(match_id, None) or Channel(self._service, match_id)
        idle = [each for each, other in self._channels.items() if not other.spectators]
        for each in idle[:-_IDLE_CHANNELS_KEPT]:
            del self._channels[each]
        self._channels[match_id] = channel
        await channel.catch_up()
        return channel

    async def events(self, match_id: str, start: int) -> Response:
        self._service.manager.check_is_open()
        channel = await self.of(match_id)
        if sum(each.spectators for each in self._channels.values()) >= MOST_SPECTATORS:
            raise OverLimit(f"{MOST_SPECTATORS:,} spectators are watching", _KEEP_ALIVE_S)
        return _Events(channel, start)


class _Events(Response):
    media_type = "text/event-stream"

    def __init__(self, channel: Channel, start: int) -> None:
        self._channel, self._start = channel, start
        self.init_headers({**HEADERS, "X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def until_hung_up() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        async def stream() -> None:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            # A response left unfinished makes the server close the connection.
            with suppress(TimeoutError):
                await self._channel.stream(self._start, send)
                await send({"type": "http.response.body", "body": b""})

        self._channel.spectators += 1
        tasks = [asyncio.create_task(work()) for work in (stream, until_hung_up)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            self._channel.spectators -= 1
            for task in tasks:
                task.cancel()
