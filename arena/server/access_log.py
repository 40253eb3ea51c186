"""The access log, which has one line of JSON for each HTTP request, and no secrets.

A path, a query, a header or a body may hold a token or a bid, so none is ever written. Each field
comes from the server itself: the route's pattern in place of the path, and the account in place of
the token.
"""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from http import HTTPMethod
from io import TextIOWrapper
from ipaddress import ip_address
from logging.handlers import RotatingFileHandler
from pathlib import Path

import orjson
from starlette.applications import Starlette
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.referee.opening import utc_now
from arena.store.tokens import Account, RefusedToken

logger = logging.getLogger(__name__)

_FILE_BYTES, _OLD_FILES = 50 * 2**20, 9
_WARN_EVERY_S = 60
# Twelve characters of a private match's id would let a reader take a free seat in it.
_SHOWN_OF_AN_ID = 8

_entry = ContextVar[JsonObject]("access_log_entry")


def note_token(found: Account | RefusedToken | None) -> Account | None:
    """Record what became of the present request's token. Returns its account, if it is valid."""
    entry = _entry.get({})
    if isinstance(found, Account):
        entry.update(token="valid", account=found.id)
        return found
    entry.update(token=found.reason if found else "invalid", account=found and found.account)
    return None


def note_operation(name: str | None, outcome: str) -> None:
    """Record the present request's operation, which must be one that the server offers."""
    _entry.get({}).update(operation=name, outcome=outcome)


def note_match(match_id: str) -> None:
    """Record the match that the present request was let into."""
    _entry.get({})["match"] = match_id[:_SHOWN_OF_AN_ID]


class _PrivateFile(RotatingFileHandler):
    """A rotating file that only its owner can read, and that warns only once if writes fail."""

    _has_warned = False

    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8")

    def handleError(self, record: logging.LogRecord) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning("the access log cannot be written, so lines are being lost")

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            super().close()


def _address(scope: Scope) -> str | None:
    """Return the caller's IP address. A proxy may pass on any text, even as an IPv6 zone."""
    with suppress(ValueError, TypeError):
        return str(ip_address(scope["client"][0].partition("%")[0]))
    return None


class AccessLog:
    """An ASGI app that logs each request to the app inside it, once it is answered."""

    def __init__(self, app: Starlette, file: logging.Handler) -> None:
        self._app, self._file = app, file
        self._warned_at: dict[str, float] = {}

    def _route(self, scope: Scope) -> str | None:
        # A request that was refused early has not been routed.
        matching = (each for each in self._app.routes if each.matches(scope)[0] != Match.NONE)
        return getattr(scope.get("route") or next(matching, None), "path", None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        entry: JsonObject = {
            "time": utc_now(),
            "address": _address(scope),
            "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else None,
            **dict.fromkeys(("route", "status", "token", "account", "operation", "outcome")),
            "match": None,
        }

        async def noting_status(message: Message) -> None:
            if message["type"] == "http.response.start":
                entry["status"] = message["status"]
            await send(message)

        before, start = _entry.set(entry), time.perf_counter()
        try:
            await self._app(scope, receive, noting_status)
        finally:
            _entry.reset(before)
            entry.update(route=self._route(scope), ms=round((time.perf_counter() - start) * 1000))
            self._file.handle(logging.makeLogRecord({"msg": orjson.dumps(entry).decode()}))
            if entry["token"] in ("revoked", "expired"):
                self._warn(entry)

    def _warn(self, entry: JsonObject) -> None:
        """Say so in the server's own log too, where a flood of requests cannot push it out."""
        now, account = time.monotonic(), entry["account"]
        if now - self._warned_at.get(account, -math.inf) > _WARN_EVERY_S:
            self._warned_at[account] = now
            said = "the %s token of account %s was tried from %s"
            logger.warning(said, entry["token"], account, entry["address"])


@contextmanager
def logging_access(app: Starlette, chosen: Path | None, default: Path | None) -> Iterator[ASGIApp]:
    """Wrap an app so that it logs to the file that the operator chose, or else to the default."""
    if (path := chosen or default) is None:
        yield app
        return
    file: logging.Handler
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        file = _PrivateFile(path, maxBytes=_FILE_BYTES, backupCount=_OLD_FILES)
    except OSError as error:
        if chosen:
            raise InputError(f"the access log {path} cannot be opened: {error.strerror}") from None
        # A replica's data folder may be read-only.
        logger.warning("%s cannot be opened, so the access log goes to standard error", path)
        file = logging.StreamHandler()
    with closing(file):
        yield AccessLog(app, file)
