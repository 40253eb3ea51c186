"""Reads an arena's key and log over plain HTTP. The caller must verify what it gets."""

import time
from typing import Self

import httpx

from arena.client.connection import ConnectionLost, RetryPolicy, base_url, too_many_requests
from arena.core.data import Json, exact, read_json
from arena.core.errors import InputError
from arena.core.files import read_utf8
from arena.ledger.rotation import ArenaKey

_TIMEOUT_S = 30
_MAX_ANSWER_BYTES = 8 * 2**20


class Declined(InputError):
    """The server answered, but not with what was asked for."""


class LogReader:
    """An HTTP client for an arena's public routes, with limits on each answer's size and time."""

    def __init__(self, url: str, transport: httpx.BaseTransport | None = None) -> None:
        self.url = base_url(url)
        # Uncompressed, an answer cannot be larger than it looks.
        headers = {"Accept-Encoding": "identity", "Cache-Control": "no-cache"}
        self._http = httpx.Client(timeout=_TIMEOUT_S, transport=transport, headers=headers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def _lost(self, cause: object) -> ConnectionLost:
        return ConnectionLost(f"no arena answers at {self.url}: {cause}")

    def _get(self, path: str) -> bytes:
        """Fetch a path, waiting and trying again if the arena limits the rate."""
        policy = RetryPolicy()
        while True:
            try:
                return self._get_once(path)
            except ConnectionLost as loss:
                time.sleep(policy.pause_after(loss))

    def _get_once(self, path: str) -> bytes:
        give_up_at, body = time.monotonic() + _TIMEOUT_S, bytearray()
        try:
            with self._http.stream("GET", self.url + path) as response:
                status = response.status_code
                if status == httpx.codes.TOO_MANY_REQUESTS:
                    raise too_many_requests(self.url, response)
                if response.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
                    raise self._lost(f"{path} gave status {status}")
                if status != httpx.codes.OK:
                    raise Declined(f"{path} gave status {status}")
                if response.headers.get("content-encoding", "identity") != "identity":
                    raise Declined(f"{path} gave a compressed answer")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_ANSWER_BYTES:
                        raise Declined(f"{path} gave more than {_MAX_ANSWER_BYTES // 2**20} MiB")
                    if time.monotonic() > give_up_at:
                        raise self._lost(f"{path} took more than {_TIMEOUT_S} seconds")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise self._lost(str(error) or type(error).__name__) from None
        return bytes(body)

    def key(self) -> ArenaKey:
        """Fetch the arena's key. An address that gives no key counts as a lost connection."""
        try:
            content = self._get("/arena.pub")
        except Declined as error:
            raise self._lost(error) from None
        if b"BEGIN PUBLIC KEY" not in content:
            raise self._lost("/arena.pub gave no key")
        try:
            return ArenaKey.from_pem(content)
        except InputError as error:
            raise Declined(f"{self.url}/arena.pub is not a valid key: {error}") from None

    def text(self, path: str) -> str:
        return read_utf8(self._get(path))

    def json(self, path: str) -> Json:
        return exact(read_json(self.text(path)))
