"""Every client waits as long as the arena asks, and no longer than its patience."""

import asyncio
import time
from contextlib import asynccontextmanager

import httpx
import pytest

from arena.client import connection
from arena.client.connection import ConnectionLost, Postponed, RetryPolicy
from arena.client.log_reader import LogReader
from arena.client.signed_seat import SigningOptions
from arena.inputs.data_folder import DataFolder
from arena.server.mcp.bridge import Bridge


def postponed(seconds):
    return Postponed({"error": "busy", "retry_after_s": seconds})


def test_an_address_that_never_answered_is_not_waited_for():
    policy = RetryPolicy()
    with pytest.raises(ConnectionLost):
        policy.pause_after(ConnectionLost("silence"))
    policy.answered()
    assert 0 < policy.pause_after(ConnectionLost("silence")) < 1


def test_a_wait_beyond_the_patience_is_not_begun():
    assert RetryPolicy(60).pause_after(postponed(45)) == 45
    with pytest.raises(Postponed):
        RetryPolicy(60).pause_after(postponed(61))


def test_the_log_reader_waits_as_long_as_it_is_asked(monkeypatch):
    answers = [httpx.Response(429, headers={"Retry-After": "40"}), httpx.Response(200, text="7")]
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    transport = httpx.MockTransport(lambda request: answers.pop(0))
    with LogReader("http://arena.test", transport) as reader:
        assert (reader.json("/leaves"), pauses) == (7, [40])


def test_the_bridge_waits_as_long_as_it_is_asked_but_never_opens_twice(monkeypatch):
    calls, pauses = [], []

    async def call(operation, arguments):
        calls.append(operation)
        if calls.count(operation) == 1:
            raise postponed(40)
        return {"matches": []}

    @asynccontextmanager
    async def connect(*place):
        yield call

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(connection, "connect", connect)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    bridge = Bridge("http://arena.test", None, DataFolder(), SigningOptions())
    assert asyncio.run(bridge.call("list_matches", {})) == {"matches": []}
    with pytest.raises(Postponed):
        asyncio.run(bridge.call("open_vcg", {}))
    assert (calls.count("open_vcg"), pauses) == (1, [40])
