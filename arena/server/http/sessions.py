"""Keeps a browser signed in to the pages, by a cookie that holds its access token."""

from base64 import urlsafe_b64encode
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import Response

from arena.store.store import Store

LASTS_S = 12 * 3600


class Sessions:
    """Writes and reads the sign-in cookie.

    The cookie is encrypted, since a browser also sends it to other ports of the same host. It
    counts only for reading and under /api, which takes JSON alone. No form on another site can send
    that, and AccessMiddleware refuses other sites' scripts.
    """

    def __init__(self, store: Store, url: str) -> None:
        key = bytes.fromhex("".join(store.secret("session", half) for half in (0, 1)))
        self._cipher = Fernet(urlsafe_b64encode(key))
        self._is_secure = url.startswith("https://")
        # With this prefix, a browser takes the cookie from no other host of the domain.
        self._name = f"{'__Host-' * self._is_secure}arena_{store.key.public.fingerprint}"

    def token_in(self, request: Request) -> str | None:
        counts = request.method in ("GET", "HEAD") or request.scope["path"].startswith("/api/")
        if counts and (cookie := request.cookies.get(self._name)):
            with suppress(InvalidToken):
                return self._cipher.decrypt(cookie.encode(errors="replace"), LASTS_S).decode()
        return None

    def begin(self, response: Response, token: str) -> None:
        cookie = self._cipher.encrypt(token.encode()).decode()
        response.set_cookie(self._name, cookie, secure=self._is_secure, httponly=True)

    def end(self, response: Response) -> None:
        response.delete_cookie(self._name, secure=self._is_secure, httponly=True)
