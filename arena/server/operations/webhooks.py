"""Tells each webhook when a match has ended, in a message signed as Standard Webhooks specifies.

All of this runs in the background. A move never waits for a receiver.
"""

import asyncio
import hmac
import logging
import secrets
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import httpx
import orjson

from arena.client.outbound.addresses import AddressGuard, ForbiddenAddress, outbound_client
from arena.core.errors import Unavailable
from arena.referee.opening import write_time
from arena.server.operations.service import Service
from arena.server.visibility import Viewer
from arena.store.webhooks import Delivery, Webhook, Webhooks

logger = logging.getLogger(__name__)

TIMEOUT_S = 15.0
_POLL_EVERY_S = 0.5
_WEBHOOKS_AT_ONCE, _DELIVERIES_AT_ONCE = 16, 20
_TOLD = ("match_id", "mechanism", "status", "disclosure")


def message_for(viewer: Viewer, ended_at: float) -> bytes:
    """Write the message for one receiver, from nothing but the listing that it may see."""
    listing = viewer.listing
    return orjson.dumps(
        {
            "type": "match.ended",
            "timestamp": write_time(datetime.fromtimestamp(ended_at, UTC)),
            "data": {name: listing[name] for name in _TOLD},
        }
    )


def signed_headers(secret: bytes, delivery: Delivery) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(
        secret, f"{delivery.id}.{timestamp}.".encode() + delivery.body, "sha256"
    )
    return {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


async def _post(
    client: httpx.AsyncClient, url: str, secret: bytes, delivery: Delivery
) -> str | None:
    """Make one attempt. Returns its failure, if any, in words that the receiver did not write."""
    headers = signed_headers(secret, delivery)
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            client.stream(
                "POST", url, content=delivery.body, headers=headers, follow_redirects=False
            ) as response,
        ):
            return None if response.is_success else f"HTTP {response.status_code}"
    except TimeoutError:
        return "no answer in time"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"the request failed ({type(error).__name__})"


class WebhookSender:
    """Turns ended matches into deliveries, and sends those that are due. Every replica runs one."""

    def __init__(
        self,
        service: Service,
        guard: AddressGuard | None,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._store, self._access, self._manager = service.store, service.access, service.manager
        self._webhooks, self._write = Webhooks(service.store), service.manager.writer.run
        self._guard, self._transport = guard or AddressGuard(), transport
        self._sending: dict[str, asyncio.Task[None]] = {}

    def start(self) -> None:
        """Work in the background until the server stops."""
        self._manager.in_background(self._run())

    async def _run(self) -> None:
        with suppress(Unavailable):
            for each in await asyncio.to_thread(self._webhooks.all):
                if each.origin != self._store.origin:
                    said = "a copied arena sends no webhook until you run `arena webhook retry %s`"
                    logger.warning(said, each.id)
        while True:
            try:
                await self.begin_due_work()
            except Unavailable:
                pass
            except Exception:
                logger.exception("the webhooks' queue cannot be read")
            await asyncio.sleep(_POLL_EVERY_S)

    async def begin_due_work(self) -> list[asyncio.Task[None]]:
        """Queue the new deliveries, and return a task for each webhook that is being sent to."""
        while by_match := await asyncio.to_thread(self.new_deliveries):
            await self._write(partial(self._webhooks.queue, by_match))
        for webhook in await asyncio.to_thread(self._webhooks.with_work):
            if webhook.id not in self._sending and len(self._sending) < _WEBHOOKS_AT_ONCE:
                self._sending[webhook.id] = self._manager.in_background(self._send_due(webhook))
        return list(self._sending.values())

    def new_deliveries(self) -> dict[str, list[Delivery]]:
        """Write the messages for some newly ended matches, by match. This call blocks."""
        if not (ended := self._webhooks.new_endings()):
            return {}
        webhooks = [each for each in self._webhooks.all() if not each.is_gone]
        valid = self._store.tokens.valid_accounts([w.account for w in webhooks if w.account])
        readers = {
            w.id: valid.get(w.account or "") for w in webhooks if w.account in (None, *valid)
        }
        by_match = {}
        for match_id, ended_at in ended:
            listing = self._store.listing(match_id)
            by_match[match_id] = [
                Delivery(f"msg_{secrets.token_hex(16)}", webhook_id, message_for(viewer, ended_at))
                for webhook_id, account in readers.items()
                if (viewer := self._access.listed_to(account, listing))
            ]
        return by_match

    async def _send_due(self, webhook: Webhook) -> None:
        """Send one webhook's deliveries for as long as it accepts them, and there are more."""
        claim = partial(self._webhooks.claim, webhook, _DELIVERIES_AT_ONCE)
        try:
            while claimed := await self._write(claim):
                failures = await self._attempt(webhook, claimed)
                results = list(zip(claimed, failures, strict=True))
                await self._write(partial(self._webhooks.settle, webhook, results))
                if failure := next(filter(None, failures), None):
                    logger.warning("webhook %s was not delivered: %s", webhook.id, failure)
                if failure or len(claimed) < _DELIVERIES_AT_ONCE:
                    return
        except Unavailable:
            pass  # the lease runs out, and they are sent again
        except Exception:
            logger.exception("webhook %s cannot be sent", webhook.id)
        finally:
            del self._sending[webhook.id]

    async def _attempt(self, webhook: Webhook, claimed: list[Delivery]) -> list[str | None]:
        if not await asyncio.to_thread(self._may_hear, webhook):
            return ["its account has no valid token"] * len(claimed)
        try:
            async with asyncio.timeout(TIMEOUT_S / 3):
                address = await self._guard.resolve(httpx.URL(webhook.url).raw_host.decode())
        except TimeoutError:
            return ["its host was not found in time"] * len(claimed)
        except ForbiddenAddress:
            return ["its host has no public address; see --allow-target"] * len(claimed)

        async def look_up(host: str) -> list[str]:
            return [address]  # one look-up serves them all

        guard, secret = replace(self._guard, look_up=look_up), self._webhooks.secret(webhook)
        async with outbound_client(webhook.url, None, guard, self._transport) as client:
            return await asyncio.gather(*(_post(client, webhook.url, secret, d) for d in claimed))

    def _may_hear(self, webhook: Webhook) -> bool:
        """Check again before each attempt, since a token may be revoked while a message waits."""
        if webhook.account is None:
            return self._access.policy.may_browse(None)
        return bool(self._store.tokens.valid_accounts([webhook.account]))
