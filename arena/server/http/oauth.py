"""Accepts OAuth access tokens, as the MCP authorization spec asks of a resource server.

An issuer that the operator names signs people in and gives their hosts JWT access tokens. The arena
checks each token against the issuer's published keys, and never issues one.
"""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx
import jwt
from mcp.client.auth.utils import build_oauth_authorization_server_metadata_discovery_urls
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import build_resource_metadata_url, create_protected_resource_routes
from mcp.server.auth.settings import AuthSettings
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from arena.client.outbound.a2a_agent import is_only_local
from arena.core.errors import InputError, Unavailable, quoted
from arena.server.access_log import note_token
from arena.server.callers import Credentials
from arena.store.database import Database
from arena.store.subjects import account_of_subject
from arena.store.tokens import Account

logger = logging.getLogger(__name__)

# No HMAC, whose secret would be the issuer's public key, and no "none".
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA")
_RESOURCE_PATHS = ("/mcp/player", "/mcp", "")
_CLOCK_SKEW_S = 5
_FETCH_TIMEOUT_S = 4
_RETRY_AFTER_S = 5
_TRUSTED_FOR_S = 2
_MOST_CACHED = 10_000


class IssuerUnavailable(Unavailable):
    """The issuer's keys cannot be read, so no token of its can be judged."""

    retry_after_s = _RETRY_AFTER_S

    def __init__(self) -> None:
        super().__init__("the arena cannot reach its OAuth issuer; try again")


def _require_secure(url: str, what: str) -> None:
    """Require https or loopback, since whoever alters the issuer's keys can sign in as anyone."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    is_local = parts.scheme == "http" and is_only_local(parts.hostname)
    if not (parts.hostname and (parts.scheme == "https" or is_local)):
        raise InputError(f"{what} must be an https URL, or http on loopback, not {quoted(url)}")


class Issuer:
    """An authorization server, and the keys that it publishes."""

    def __init__(self, url: str, scope: str | None = None) -> None:
        _require_secure(url, "the OAuth issuer")
        if scope is not None and (scope.split() != [scope] or set(scope) & set('"\\')):
            raise InputError(f"the OAuth scope must be one word, not {quoted(scope)}")
        self.url, self.scopes = url, [scope] if scope else []
        self._keys: jwt.PyJWKClient | None = None
        self._fetching = asyncio.Lock()
        self._failed_until = 0.0

    def _metadata(self) -> dict[str, Any]:
        for address in build_oauth_authorization_server_metadata_discovery_urls(self.url, ""):
            response = httpx.get(address, timeout=_FETCH_TIMEOUT_S)
            if response.is_server_error:
                response.raise_for_status()
            if response.is_success and "json" in response.headers.get("content-type", ""):
                return dict(response.json())
        raise InputError(f"{self.url} publishes no OAuth or OpenID metadata")

    def discover(self) -> jwt.PyJWKClient:
        """Find the keys' address. Raises InputError if the URL is not a usable issuer's."""
        if self._keys is None:
            try:
                metadata = self._metadata()
            except InputError:
                raise
            except (httpx.HTTPError, httpx.InvalidURL, TypeError, ValueError) as error:
                logger.warning("the OAuth issuer %s cannot be read: %s", self.url, str(error))
                raise IssuerUnavailable from None
            if (name := metadata.get("issuer")) != self.url:
                raise InputError(f"the OAuth issuer calls itself {quoted(name)}; give exactly that")
            _require_secure(address := str(metadata.get("jwks_uri")), "the issuer's jwks_uri")
            self._keys = jwt.PyJWKClient(address, timeout=_FETCH_TIMEOUT_S)
        return self._keys

    def _key(self, key_id: str | None) -> jwt.PyJWK | None:
        keys = self.discover()
        keys.get_signing_keys()
        try:
            return keys.get_signing_key(key_id or "")
        except jwt.PyJWKClientConnectionError:
            raise
        except jwt.PyJWKClientError:
            return None

    async def key(self, key_id: str | None) -> jwt.PyJWK | None:
        """Return a signing key, or None.

        While the issuer is down, it is asked only now and then.
        """
        async with self._fetching:
            if time.monotonic() < self._failed_until:
                raise IssuerUnavailable
            try:
                return await asyncio.to_thread(self._key, key_id)
            except (InputError, jwt.PyJWTError, OSError, ValueError) as error:
                logger.warning("the OAuth issuer's keys cannot be read: %s", str(error))
            except IssuerUnavailable:
                pass
            self._failed_until = time.monotonic() + _RETRY_AFTER_S
            raise IssuerUnavailable


def issuer_at(url: str | None, scope: str | None) -> Issuer | None:
    """Return the issuer that the operator named. If it is merely down, the arena still starts."""
    if url is None:
        if scope is not None:
            raise InputError("--oauth-scope needs --oauth-issuer")
        return None
    issuer = Issuer(url, scope)
    with suppress(IssuerUnavailable):
        issuer.discover()
    return issuer


class ResourceServer:
    """Finds the account for a token, whether the issuer or the arena itself gave it out."""

    def __init__(self, issuer: Issuer, url: str, own: Credentials, database: Database) -> None:
        self._issuer, self._own, self._database = issuer, own, database
        self._accounts: dict[str, tuple[Account, float]] = {}
        # A host asks for a token for the very address that it was given. All are this arena.
        self._audiences = [url + path + slash for path in _RESOURCE_PATHS for slash in ("", "/")]
        self.routes: list[Route] = []
        self._challenges: dict[str, ASGIApp] = {}
        revoked = JSONResponse({"error": "this arena's operator has revoked your account"}, 403)
        scopes = issuer.scopes or None
        for path in _RESOURCE_PATHS:
            named = {"issuer_url": issuer.url, "resource_server_url": url + path}
            # Unlike AnyHttpUrl, this adds no slash to an issuer, which clients compare exactly.
            urls = AuthSettings.model_validate({**named, "validate_token_resource": False})
            assert urls.resource_server_url is not None
            self.routes += create_protected_resource_routes(
                urls.resource_server_url, [urls.issuer_url], scopes, "Negotiation Arena"
            )
            metadata_url = build_resource_metadata_url(urls.resource_server_url)
            self._challenges[path] = AuthenticationMiddleware(
                RequireAuthMiddleware(
                    revoked, issuer.scopes, metadata_url, scopes_supported=scopes
                ),
                BearerAuthBackend(self),
            )

    def challenge(self, path: str) -> ASGIApp:
        """Return the refusal of a caller with no account, which tells its host where to sign in."""
        return next(app for start, app in self._challenges.items() if path.startswith(start))

    async def verify_token(self, token: str) -> AccessToken | None:
        """Check the signature, algorithm, issuer, audience and expiry of an access token."""
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                return None
            key = await self._issuer.key(header.get("kid"))
            if key is None:
                return None
            claims = jwt.decode(
                token,
                key.key,
                _ALGORITHMS,
                audience=self._audiences,
                issuer=self._issuer.url,
                leeway=_CLOCK_SKEW_S,
                options={"require": ["exp", "sub"]},
            )
        except (jwt.PyJWTError, TypeError, ValueError):  # the last two: a key of another type
            return None
        if not claims["sub"] or "cnf" in claims:  # a token bound to a key is no bearer token
            return None
        scopes = claims.get("scope") or claims.get("scp") or ""
        return AccessToken(
            token=token,
            client_id=str(claims.get("client_id", "")),
            scopes=list(map(str, scopes)) if isinstance(scopes, list) else str(scopes).split(),
            expires_at=int(claims["exp"]),
            subject=claims["sub"],
        )

    def has_seen(self, token: str) -> bool:
        return token in self._accounts or self._own.has_seen(token)

    async def account(self, token: str) -> Account | None:
        if "." not in token:  # the arena's own tokens have no dot, and a JWT has two
            return await self._own.account(token)
        now, known = time.time(), self._accounts.get(token)
        if known and now < known[1]:
            return note_token(known[0])
        found, access = None, await self.verify_token(token)
        expires_at = (access and access.expires_at) or 0
        if access and now < expires_at and set(self._issuer.scopes) <= set(access.scopes):
            person = self._issuer.url, str(access.subject)
            found = await asyncio.to_thread(account_of_subject, self._database, *person)
        if (account := note_token(found)) is None:
            self._accounts.pop(token, None)
            return None
        if len(self._accounts) >= _MOST_CACHED:
            self._accounts.clear()
        self._accounts[token] = account, min(now + _TRUSTED_FOR_S, expires_at)
        return account
