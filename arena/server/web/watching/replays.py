"""Replays finished public matches for their pages. Each is replayed once, however many ask."""

import asyncio
import gzip
import logging
from collections import OrderedDict
from collections.abc import Mapping
from typing import NamedTuple

import orjson

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.server.visibility import Viewer
from arena.server.web.site import Site
from arena.server.web.watching.timeline import FullTimeline
from arena.server.web.watching.verdicts import Question, questions

logger = logging.getLogger(__name__)

_MADE_AT_ONCE = 2
_MOST_KEPT = 32
_MOST_STEPS_KEPT = 100_000


class CachedReplay(NamedTuple):
    """Everything that the page of a finished public match shows."""

    result: JsonObject
    steps: list[JsonObject]
    """The steps, without their pictures."""
    values: list[object]
    questions: list[Question]
    has_picture: bool
    gzipped: bytes
    """The steps with their pictures, as JSON."""


class Replays:
    """A cache of the most recently viewed replays."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._kept = OrderedDict[str, asyncio.Task[CachedReplay]]()
        self._making = asyncio.Semaphore(_MADE_AT_ONCE)

    async def of(self, match_id: str) -> CachedReplay:
        task = self._kept.pop(match_id, None) or asyncio.create_task(self._make(match_id))
        self._kept[match_id] = task
        try:
            return await asyncio.shield(task)
        finally:
            self._make_room()

    def _make_room(self) -> None:
        steps = 0
        for count, (match_id, task) in enumerate(reversed(list(self._kept.items()))):
            if not task.done():
                continue
            has_failed = task.cancelled() or task.exception()
            steps += 0 if has_failed else len(task.result().steps)
            if has_failed or count >= _MOST_KEPT or (count and steps > _MOST_STEPS_KEPT):
                del self._kept[match_id]

    async def _make(self, match_id: str) -> CachedReplay:
        # Visitors must not take all the threads that seats' moves need.
        async with self._making:
            listing = await asyncio.to_thread(self._site.store.listing, match_id)
            result = await self._site.operations.service.result_for(Viewer(listing, "spectator"))
            return await asyncio.to_thread(self._replay, result)

    def _replay(self, result: JsonObject) -> CachedReplay:
        del result["transcript"]  # it may lack moves, for the sake of the notes in them
        first, *lines = self._site.store.lines(result["match_id"])
        steps: list[JsonObject] = []
        values: list[object] = []
        declared: Mapping[str, str] = {}
        try:
            timeline = FullTimeline(first, self._site.operations.service.find)
            timeline.follow(lines)
            steps, values = timeline.steps, timeline.values
            declared = timeline.mechanism.check_questions
        except InputError as error:  # its mechanism is gone, and the verdicts say so
            logger.warning("match %s cannot be replayed: %s", result["match_id"], error)
        gzipped = gzip.compress(orjson.dumps({"steps": steps}), compresslevel=3)
        has_picture = any(step["parts"] for step in steps)
        for step in steps:
            del step["parts"]
        asked = questions(result.pop("verdicts"), steps, declared)
        return CachedReplay(result, steps, values, asked, has_picture, gzipped)
