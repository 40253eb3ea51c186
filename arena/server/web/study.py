"""The seat page for a plan's participants, which `arena run` serves while it plays.

It answers the operations that the page calls in an arena, and two that lead from match to match.
A participant's invitation is the only credential.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route

from arena.core.data import JsonObject, Model, exact
from arena.core.errors import IllegalMove, InputError, Unavailable, unknown
from arena.experiments.humans.executor import HumanExecutor, Participant
from arena.experiments.humans.match import HumanMatch
from arena.ledger.envelopes import Envelope
from arena.referee.referee import OVER
from arena.server.http.access import AccessConfig, AccessMiddleware
from arena.server.listener import Listening, Server
from arena.server.operations import requests
from arena.server.operations.dispatch import hiding_internal_errors
from arena.server.web.api import api_route
from arena.server.web.assets import StaticAssets
from arena.server.web.seat import with_picture
from arena.server.web.site import HEADERS

_STATIC = Path(__file__).with_name("static")
_WAIT_FOR_OTHERS_S = 10


class _Invited(Model):
    invitation: str


class _Join(_Invited):
    match_id: requests.MatchId
    signed_join: str | None = None


def _seat_of(person: Participant, match: HumanMatch) -> int:
    return next(seat for seat, name in match.people.items() if name == person.name)


class _StudyApi:
    """The operations behind participants' pages."""

    def __init__(self, executor: HumanExecutor) -> None:
        self._executor, self._is_closing = executor, False
        self._operations: dict[str, tuple[type[Model], Callable[[Any], Awaitable[JsonObject]]]] = {
            "get_progress": (_Invited, self._get_progress),
            "wait_for_match": (_Invited, self._wait_for_match),
            "join_match": (_Join, self._join_match),
            "wait_for_turn": (requests.WaitForTurn, self._wait_for_turn),
            "submit_move": (requests.SubmitMove, self._submit_move),
            "get_result": (requests.GetResult, self._get_result),
        }

    async def answer(self, operation: str, arguments: JsonObject, request: Request) -> JsonObject:
        with hiding_internal_errors():
            if operation not in self._operations:
                raise InputError(unknown("operation", operation, self._operations))
            shape, run = self._operations[operation]
            return await run(shape.read(exact(arguments), "argument"))

    def close(self) -> None:
        self._is_closing = True
        self._executor.announce()

    async def _until(self, has_come: Callable[[], object], timeout_s: float) -> None:
        give_up_at = time.monotonic() + min(timeout_s, requests.MAX_WAIT_S)
        while True:
            changed = self._executor.changed  # taken first, so that no change slips by
            if has_come() or (left := give_up_at - time.monotonic()) <= 0:
                return
            if self._is_closing:
                raise Unavailable("the study is stopping; try again")
            await asyncio.wait([asyncio.wrap_future(changed)], timeout=left)

    def _progress(self, person: Participant) -> JsonObject:
        match, described = person.match, None
        if match:
            seat = _seat_of(person, match)
            described = {**match.description, "seat": seat, "name": match.trial.cell.agents[seat]}
        return {
            "title": self._executor.title,
            "participant": person.name,
            "matches": person.matches,
            "finished": person.finished,
            "left": len(person.left),
            "is_playing": person.is_playing,
            "match": described,
        }

    async def _get_progress(self, request: _Invited) -> JsonObject:
        return self._progress(self._executor.find(request.invitation))

    async def _wait_for_match(self, request: _Invited) -> JsonObject:
        person = self._executor.find(request.invitation)
        with self._executor.waiting(person):
            await self._until(lambda: person.is_playing or not person.left, _WAIT_FOR_OTHERS_S)
        return self._progress(person)

    def _holder(self, seat_token: str | None) -> tuple[Participant, HumanMatch | None]:
        """Return a token's participant and match. The match is None if it is not their latest."""
        invitation, _, match_id = (seat_token or "").partition("/")
        person = self._executor.find(invitation)
        match = person.match
        return person, match if match and match.description["match_id"] == match_id else None

    def _seated(self, seat_token: str) -> tuple[HumanMatch, int]:
        person, match = self._holder(seat_token)
        if match is None:
            raise IllegalMove(OVER)
        return match, _seat_of(person, match)

    async def _join_match(self, request: _Join) -> JsonObject:
        seat_token = f"{request.invitation}/{request.match_id}"
        match, seat = self._seated(seat_token)
        receipt = await asyncio.wrap_future(match.join(seat, request.signed_join))
        return {"seat": seat, "seat_token": seat_token, "receipt": receipt}

    async def _wait_for_turn(self, request: requests.WaitForTurn) -> JsonObject:
        person, match = self._holder(request.seat_token)
        if match is None:
            return {"status": "finished"}
        seat = _seat_of(person, match)
        await self._until(lambda: match.turn(seat) or not person.is_playing, request.timeout_s)
        if turn := match.turn(seat):
            return with_picture({**turn, "status": "your_turn"}, match.mechanism)
        return {"status": "waiting" if person.is_playing else "finished"}

    async def _submit_move(self, request: requests.SubmitMove) -> JsonObject:
        match, seat = self._seated(request.seat_token)
        if request.skip:
            raise IllegalMove("a participant cannot ask for the default move")
        sent = Envelope(**request.envelope.model_dump()) if request.envelope else request.action
        return {"receipt": await asyncio.wrap_future(match.move(seat, request.turn, sent))}

    async def _get_result(self, request: requests.GetResult) -> JsonObject:
        person, match = self._holder(request.seat_token)
        if match and person.result is None:
            raise InputError("the match is not over")
        if match:
            person.is_owed_result = False
        result = person.result if match else None
        return {**(result or {"status": "forgotten"}), "progress": self._progress(person)}


async def _no_account(token: str) -> None:
    return None


async def _page(request: Request) -> Response:
    return FileResponse(_STATIC / "study.html", headers=HEADERS)


@contextmanager
def serving(executor: HumanExecutor, listening: Listening) -> Iterator[None]:
    """Serve the pages on a thread of their own, for as long as this context is entered."""
    api = _StudyApi(executor)
    config = AccessConfig(listening.urls, _no_account, needs_token=False)
    app = Starlette(
        routes=[
            api_route(api.answer),
            Mount("/static", StaticAssets(directory=_STATIC)),
            *(Route(path, _page) for path in ("/", "/play")),
        ],
        middleware=[Middleware(AccessMiddleware, config)],
        max_body_size=config.limits.request_bytes,
    )
    server = Server(app, listening, on_stopping=api.close)
    thread = threading.Thread(target=asyncio.run, args=[server.run_until_stopped()], daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
