"""A witness, which cosigns a log's checkpoint only if it extends the last one that it cosigned."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from arena.core.errors import ArenaError, InputError, Unavailable, quoted
from arena.ledger import merkle
from arena.ledger.checkpoint import Checkpoint, read_any_checkpoint, signature_line, split_note
from arena.ledger.cosignatures import VerifierKey, cosign
from arena.ledger.witness_requests import MAX_MESSAGE_BYTES, SIZE_TYPE, AddCheckpoint
from arena.store.witness_state import WitnessState, origin_hash

logger = logging.getLogger(__name__)

_HEADERS = {"X-Content-Type-Options": "nosniff"}


class Refusal(ArenaError):
    """The error for a checkpoint that is not cosigned, with the status that the protocol gives."""

    def __init__(self, status: HTTPStatus, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Cosigner:
    """Checks and cosigns the checkpoints of the logs whose keys it was given. Its calls block."""

    def __init__(
        self,
        state: WitnessState,
        logs: Sequence[VerifierKey],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.state, self._logs, self._clock = state, logs, clock

    def add_checkpoint(self, request: AddCheckpoint) -> str:
        """Return a cosignature line, once the checkpoint is stored."""
        text, signatures = split_note(request.note)
        new = read_any_checkpoint(text)
        signed_by_log = self._verified_lines(new.origin, text, signatures)
        if request.old > new.size:
            raise InputError("the old size is larger than the checkpoint's")
        with self.state.checkpoints() as checkpoints:
            newest = checkpoints.newest(origin_hash(new.origin))
            empty = Checkpoint(new.origin, 0, merkle.EMPTY_ROOT)
            old = read_any_checkpoint(split_note(newest)[0]) if newest else empty
            if request.old != old.size:
                raise Refusal(HTTPStatus.CONFLICT, str(old.size))
            if not _extends(old, new, request.proof):
                # Anyone can send a wrong proof, but only the log can sign two roots for one size.
                if old.size == new.size and old.root != new.root:
                    logger.warning("%s signed two logs of size %d", quoted(new.origin), new.size)
                cause = "the checkpoint is not shown to extend the one that was last cosigned"
                raise Refusal(HTTPStatus.UNPROCESSABLE_ENTITY, cause)
            line = cosign(self.state.public.name, self.state.key, text, int(self._clock()))
            checkpoints.replace(origin_hash(new.origin), f"{text}\n{signed_by_log}{line}")
        return line

    def _verified_lines(self, origin: str, text: str, signatures: list[tuple[str, bytes]]) -> str:
        keys = {log.id: log.key for log in self._logs if log.name == origin}
        if not keys:
            raise Refusal(HTTPStatus.NOT_FOUND, "this witness does not know that log")
        known = {each for name, each in signatures if name == origin and each[:4] in keys}
        if not known or not all(keys[each[:4]].signed(text.encode(), each[4:]) for each in known):
            raise Refusal(HTTPStatus.FORBIDDEN, "the checkpoint is not signed by the log's key")
        return signature_line(origin, min(known))

    def newest(self, hashed_origin: str) -> str:
        """Return the last checkpoint that was cosigned for a log."""
        with self.state.checkpoints() as checkpoints:
            note = checkpoints.newest(hashed_origin)
        if note is None:
            raise Refusal(HTTPStatus.NOT_FOUND, "this witness has not cosigned that log")
        return note


def _extends(old: Checkpoint, new: Checkpoint, proof: Sequence[bytes]) -> bool:
    if old.size == 0:
        return not proof and (new.size > 0 or new.root == merkle.EMPTY_ROOT)
    if old.size == new.size:
        return not proof and old.root == new.root
    return merkle.is_consistent(old.size, old.root, new.size, new.root, proof)


def _refused(_: Request, error: Exception) -> Response:
    status = error.status if isinstance(error, Refusal) else HTTPStatus.BAD_REQUEST
    status = HTTPStatus.SERVICE_UNAVAILABLE if isinstance(error, Unavailable) else status
    kind = SIZE_TYPE if status is HTTPStatus.CONFLICT else "text/plain; charset=utf-8"
    return Response(f"{error}\n", status, {**_HEADERS, "Content-Type": kind})


def witness_app(cosigner: Cosigner) -> Starlette:
    """Return the app that serves C2SP `tlog-witness`, with both of its prefixes at the root."""

    async def add_checkpoint(request: Request) -> Response:
        asked = AddCheckpoint.read(await request.body())
        line = await asyncio.to_thread(cosigner.add_checkpoint, asked)
        return PlainTextResponse(line, headers=_HEADERS)

    async def checkpoint(request: Request) -> Response:
        note = await asyncio.to_thread(cosigner.newest, request.path_params["origin_hash"])
        return PlainTextResponse(note, headers=_HEADERS)

    return Starlette(
        routes=[
            Route("/add-checkpoint", add_checkpoint, methods=["POST"]),
            Route("/{origin_hash}/checkpoint", checkpoint),
        ],
        exception_handlers={ArenaError: _refused},
        max_body_size=MAX_MESSAGE_BYTES,
    )
