"""Sends an arena's checkpoints to its witnesses in the background, and stores their cosignatures.

No request ever waits for this, so a witness that is slow or down does not hold up play.
"""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import httpx

from arena.client.connection import base_url
from arena.core.errors import ArenaError, InputError, Unavailable, quoted
from arena.ledger.checkpoint import Checkpoint, sign_checkpoint, split_note
from arena.ledger.cosignatures import VerifierKey, cosignatures_in
from arena.ledger.witness_policy import Witness
from arena.ledger.witness_requests import MAX_MESSAGE_BYTES, AddCheckpoint
from arena.store.cosignatures import keep_cosigned
from arena.store.store import Store

logger = logging.getLogger(__name__)

EVERY_S = 0.5
"""How often the log is checked for new leaves."""

REFRESH_S = 30
"""How often a log that has not grown is cosigned again, so that new matches get a recent time."""

_TIMEOUT_S = 10
_LONGEST_PAUSE_S = 10
_MOST_KEYS = 8
_REFUSALS = {
    403: "it does not know this arena's key; send its operator the output of `arena key log`",
    404: "it does not know this log; send its operator the output of `arena key log`",
    422: "it has cosigned another history of this log",
}


@dataclass
class _Link:
    """What is known of one witness."""

    key: VerifierKey
    url: str
    size: int = 0
    """The size of the log that it last cosigned."""
    newest: str | None = None
    refresh_at: float = 0
    retry_at: float = 0
    pause_s: float = EVERY_S
    fault: str | None = None
    asking: asyncio.Task[None] | None = None

    def is_due(self, size: int) -> bool:
        now, is_busy = time.monotonic(), self.asking and not self.asking.done()
        return not is_busy and now >= self.retry_at and (size > self.size or now >= self.refresh_at)


def _link_to(witness: Witness) -> _Link:
    if witness.url is None:
        raise InputError(f"the witness {quoted(witness.key.name)} needs a URL after its key")
    return _Link(witness.key, base_url(witness.url, ["/add-checkpoint"]) + "/add-checkpoint")


class Collector:
    """Keeps an arena's witnesses up to date with its log. Each replica may run one."""

    def __init__(
        self,
        store: Store,
        witnesses: Sequence[Witness] = (),
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._store, self._transport = store, transport
        self._links = [_link_to(witness) for witness in witnesses]

    def newest(self) -> list[str]:
        """Return the last checkpoint that each witness cosigned, for a new match's open event."""
        return [link.newest for link in self._links if link.newest]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self._links:
            yield
            return
        # Uncompressed, an answer cannot be larger than it looks. Redirects are not followed.
        headers = {"Accept-Encoding": "identity"}
        async with httpx.AsyncClient(
            transport=self._transport, headers=headers, timeout=None
        ) as http:
            watching = asyncio.create_task(self._watch(http))
            try:
                yield
            finally:
                tasks = [watching, *(link.asking for link in self._links if link.asking)]
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def _watch(self, http: httpx.AsyncClient) -> None:
        while True:
            with suppress(Unavailable):  # the database logs its own failures
                size = await asyncio.to_thread(self._log_size)
                for link in self._links:
                    if link.is_due(size):
                        link.asking = asyncio.create_task(
                            self._update(http, link, max(size, link.size))
                        )
            await asyncio.sleep(EVERY_S)

    def _log_size(self) -> int:
        with self._store.database.reading() as connection:
            return self._store.log.size(connection)

    async def _update(self, http: httpx.AsyncClient, link: _Link, size: int) -> None:
        """Ask one witness, and tell the operator when it starts or stops failing."""
        fault = None
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                await self._ask(http, link, size)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, TimeoutError):
            fault = "it does not answer"
        except ArenaError as error:
            fault = str(error)
        if fault != link.fault:
            news = f"is not cosigning: {fault}" if fault else "is cosigning again"
            logger.warning("the witness %s %s", quoted(link.key.name), news)
        link.fault = fault
        link.pause_s = min(2 * link.pause_s, _LONGEST_PAUSE_S) if fault else EVERY_S
        link.retry_at = time.monotonic() + link.pause_s if fault else 0

    async def _ask(self, http: httpx.AsyncClient, link: _Link, size: int) -> None:
        request = await asyncio.to_thread(self._request, link.size, size)
        status, answer = await _post(http, link.url, request.body())
        if status == httpx.codes.CONFLICT and re.fullmatch(r"[0-9]{1,19}\n", answer):
            # It was last asked before a restart, or by another replica.
            size = await asyncio.to_thread(self._log_size)
            if int(answer) > size:
                raise InputError("it has cosigned a longer log than this database holds")
            link.size, link.refresh_at = int(answer), 0
            request = await asyncio.to_thread(self._request, link.size, size)
            status, answer = await _post(http, link.url, request.body())
            if status == httpx.codes.CONFLICT and link.size < size:
                return  # another replica was quicker again
        if status != httpx.codes.OK:
            raise InputError(_REFUSALS.get(status, f"it answers with status {status}"))
        text = split_note(request.note)[0]
        found = cosignatures_in(f"{text}\n{answer}", [link.key])
        if not found:
            raise InputError("it signs with another key than the one in the list of witnesses")
        await asyncio.to_thread(keep_cosigned, self._store, link.key, request.note + found[0].line)
        link.size, link.newest = size, f"{text}\n{found[0].line}"
        link.refresh_at = time.monotonic() + REFRESH_S

    def _request(self, old: int, size: int) -> AddCheckpoint:
        store = self._store
        with store.database.reading() as connection:
            tree = store.log.tree(connection, size, [old - 1])
        path = tree.consistency(old)["path"] if 0 < old < size else []
        checkpoint = Checkpoint(store.origin, size, tree.root())
        # Retired keys sign too, so that a witness goes on working until it is told of a rotation.
        keys = [store.key.named(key.text) for key in store.key.public.history[-_MOST_KEYS:]]
        note = sign_checkpoint(keys[-1], checkpoint, *keys[:-1])
        return AddCheckpoint(old, [bytes.fromhex(node) for node in path], note)


async def _post(http: httpx.AsyncClient, url: str, body: bytes) -> tuple[int, str]:
    answer = bytearray()
    async with http.stream("POST", url, content=body) as response:
        if response.headers.get("content-encoding", "identity") != "identity":
            raise InputError("its answer is compressed")
        async for chunk in response.aiter_bytes():
            answer += chunk
            if len(answer) > MAX_MESSAGE_BYTES:
                raise InputError("its answer is too long")
    return response.status_code, answer.decode(errors="replace")
