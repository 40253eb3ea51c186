"""Webhooks, with a fake resolver and transport. tests/systems sends them over real sockets."""

import asyncio
import json

import httpx
import pytest
from sqlalchemy import select, update
from standardwebhooks import Webhook, WebhookVerificationError

from arena.client.outbound.addresses import AddressGuard
from arena.inputs.data_folder import DataFolder
from arena.server.callers import Caller
from arena.server.operations import webhooks as sending
from arena.store.adoption import give_new_log
from arena.store.engines import DatabaseTime
from arena.store.ownership import rotate_key
from arena.store.store import Store
from arena.store.tables import deliveries, endings
from arena.store.webhooks import Webhooks
from tests.support.web import Arena

pytestmark = pytest.mark.anyio

URL, PUBLIC_ADDRESS = "https://receiver.example/hook", "93.184.216.34"


class Receiver:
    def __init__(self, status=204, addresses=(PUBLIC_ADDRESS,)):
        self.status, self.addresses, self.got = status, addresses, []

    async def _look_up(self, host):
        return list(self.addresses)

    async def _answer(self, request):
        await request.aread()
        self.got.append(request)
        if self.status is None:
            await asyncio.Event().wait()
        return httpx.Response(self.status, headers={"location": "https://elsewhere.example/"})

    def sender(self, web):
        guard, transport = AddressGuard(look_up=self._look_up), httpx.MockTransport(self._answer)
        return sending.WebhookSender(web.operations.service, guard, transport)

    async def served_by(self, web):
        await asyncio.gather(*await self.sender(web).begin_due_work())

    def told(self, path="/hook"):
        return [json.loads(each.content)["data"] for each in self.got if each.url.path == path]


async def play(web, account=None, **arguments):
    arguments = {"seats": ["truthful"] * 2, **arguments}
    opened = await web.operations.call("open_second_price", arguments, Caller("mcp", account))
    await web.operations.service.manager.wait_until_over(opened["match_id"])
    return opened["match_id"]


def skip_the_wait(store):
    """Make the waiting deliveries due, and return how long each had left."""
    waiting = deliveries.c.due_at.is_not(None)
    left = store.database.column(select(deliveries.c.due_at - DatabaseTime()).where(waiting))
    store.database.write(update(deliveries).where(waiting).values(due_at=0))
    return left


@pytest.fixture
async def web(data, database):
    async with Arena(data, "second_price", database=database) as opened:
        opened.hooks = Webhooks(opened.store)
        yield opened


@pytest.fixture
def database():
    return None


async def test_the_makers_library_accepts_a_message_and_refuses_an_altered_one(web):
    await play(web)
    assert web.store.database.rows(select(endings)) == []
    hook, receiver = web.hooks.add(URL, None), Receiver()
    match_id = await play(web)
    for _ in range(2):
        await receiver.served_by(web)
    (sent,), checker = receiver.got, Webhook(web.hooks.written_secret(hook))
    message = checker.verify(sent.content, dict(sent.headers))
    assert message.keys() == {"type", "timestamp", "data"}
    assert message["data"] == {
        "match_id": match_id,
        "mechanism": "second_price",
        "status": "finished",
        "disclosure": "public",
    }
    assert (sent.url.host, sent.headers["host"]) == (PUBLIC_ADDRESS, "receiver.example")
    with pytest.raises(WebhookVerificationError):
        checker.verify(sent.content.replace(b"finished", b"aborted"), dict(sent.headers))
    another = Webhook(web.hooks.written_secret(web.hooks.add(URL, None)))
    with pytest.raises(WebhookVerificationError):
        another.verify(sent.content, dict(sent.headers))


async def test_an_aborted_match_is_reported(web):
    web.hooks.add(URL, None)
    await play(web, seats=["open", "truthful"], join_timeout_s=0.05)
    await (receiver := Receiver()).served_by(web)
    assert [each["status"] for each in receiver.told()] == ["aborted"]


@pytest.mark.parametrize("needs_token", [False, True])
async def test_each_receiver_hears_of_just_the_matches_that_it_may_see(data, needs_token):
    roles = {"opener": "player", "seat": "join-only", "stranger": "organiser", "auditor": "auditor"}
    async with Arena(data, "second_price", needs_token=needs_token) as web:
        tokens, hooks, receiver = web.store.tokens, Webhooks(web.store), Receiver()
        accounts = {name: tokens.create(name, role)[0] for name, role in roles.items()}
        accounts["revoked"] = tokens.create("revoked", "auditor")[0]
        accounts["expired"] = tokens.create("expired", "auditor", "2001-01-01T00:00:00.000Z")[0]
        for name, account in {**accounts, "nobody": None}.items():
            hooks.add(f"https://receiver.example/{name}", account and account.id)
        tokens.revoke("revoked")

        def call(who, operation, **arguments):
            return web.operations.call(operation, arguments, Caller("mcp", accounts[who]))

        public = await play(web, accounts["opener"], disclosure="public")
        seats = ["open", "truthful"]
        opened = await call("opener", "open_second_price", seats=seats, disclosure="private")
        private = opened["match_id"]
        token = (await call("seat", "join_match", match_id=private))["seat_token"]
        turn = await call("seat", "wait_for_turn", seat_token=token)
        await call("seat", "submit_move", seat_token=token, turn=turn["turn"], action={"bid": 7})
        await receiver.served_by(web)
    heard = {
        name: {each["match_id"] for each in receiver.told(f"/{name}")}
        for name in (*accounts, "nobody")
    }
    assert heard == {
        **{name: {public, private} for name in ("opener", "seat", "auditor")},
        "stranger": {public},
        "nobody": set() if needs_token else {public},
        "revoked": set(),
        "expired": set(),
    }


async def test_a_waiting_message_is_not_sent_once_its_token_is_revoked(web):
    account, _ = web.store.tokens.create("ann", "auditor")
    web.hooks.add(URL, account.id)
    await play(web)
    await (receiver := Receiver(500)).served_by(web)
    web.store.tokens.revoke("ann")
    assert skip_the_wait(web.store)
    await receiver.served_by(web)
    assert len(receiver.got) == 1


@pytest.mark.parametrize("addresses", [["10.0.0.5"], ["::1"], [PUBLIC_ADDRESS, "192.168.0.9"], []])
async def test_nothing_is_sent_to_an_address_that_the_guard_refuses(web, addresses):
    hook, receiver = web.hooks.add(URL, None), Receiver(addresses=addresses)
    await play(web)
    await receiver.served_by(web)
    assert (receiver.got, web.hooks.backlog(hook)) == ([], (1, 0))
    assert "--allow-target" in web.hooks.find(hook.id).last_failure


async def test_failures_are_retried_for_three_days_and_then_kept(web):
    hook, receiver, waits = web.hooks.add(URL, None), Receiver(307), []
    await play(web)
    for _ in range(12):
        await receiver.served_by(web)
        waits += skip_the_wait(web.store)
    assert len(receiver.got) == 10, "a redirect is a failure, and is not followed"
    assert waits == sorted(waits)
    assert 3 < sum(waits) / 86400 < 3.5
    assert web.hooks.backlog(hook) == (0, 1)
    receiver.status = 200
    assert web.hooks.retry(hook) == 1
    await receiver.served_by(web)
    assert web.hooks.backlog(hook) == (0, 0)
    assert len({(each.headers["webhook-id"], each.content) for each in receiver.got}) == 1


async def test_a_receiver_that_is_gone_gets_no_more(web):
    web.hooks.add(URL, None)
    receiver = Receiver(410)
    for _ in range(2):
        await play(web)
        await receiver.served_by(web)
        skip_the_wait(web.store)
    assert len(receiver.got) == 1


async def test_replicas_send_each_message_once(web, data, database):
    web.hooks.add(URL, None)
    played, receiver = [await play(web) for _ in range(25)], Receiver()
    async with Arena(data, "second_price", database=database) as other:
        await asyncio.gather(receiver.served_by(web), receiver.served_by(other))
    assert sorted(each["match_id"] for each in receiver.told()) == sorted(played)


async def test_another_replica_sends_what_one_was_sending_when_it_stopped(web, data, database):
    web.hooks.add(URL, None)
    await play(web)
    receiver = Receiver(None)
    async with Arena(data, "second_price", database=database) as other, asyncio.timeout(20):
        await receiver.sender(other).begin_due_work()
        while not receiver.got:
            await asyncio.sleep(0.01)
    receiver.status = 200
    await receiver.served_by(web)
    assert len(receiver.got) == 1, "it is still leased"
    assert 0 < skip_the_wait(web.store)[0] <= 30
    await receiver.served_by(web)
    first, second = (each.headers["webhook-id"] for each in receiver.got)
    assert first == second


async def test_a_receiver_that_never_answers_is_given_up_on(web, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_S", 0.1)
    hook = web.hooks.add(URL, None)
    await play(web)
    await Receiver(None).served_by(web)
    assert "in time" in web.hooks.find(hook.id).last_failure


async def test_a_secret_outlasts_a_rotation_and_a_copy_waits_to_be_told(data):
    with Store(DataFolder(data)) as store:
        hook = Webhooks(store).add(URL, None)
        secret = Webhooks(store).written_secret(hook)
        rotate_key(store.folder, store.database)
    with Store(DataFolder(data)) as store:
        give_new_log(store.folder, store)
    async with Arena(data, "second_price") as web:
        await play(web)
        await (receiver := Receiver()).served_by(web)
        assert receiver.got == []
        Webhooks(web.store).retry(hook)
        await receiver.served_by(web)
    (sent,) = receiver.got
    assert Webhook(secret).verify(sent.content, dict(sent.headers))["type"] == "match.ended"
