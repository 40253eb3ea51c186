"""The access log says who asked for what, and repeats nothing that a caller sent."""

import json
from contextlib import asynccontextmanager

import httpx
import pytest

from arena.core.errors import InputError
from arena.server.access_log import logging_access
from tests.support.crawler import Crawler, Reader
from tests.support.web import URL, Arena

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def logged(data, path, **serving):
    async with Arena(data, "second_price", needs_token=True, **serving) as web:
        with logging_access(web.app, path, None) as app:
            web.http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=URL)
            yield web


def entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


async def test_refused_tokens_leave_a_trace(data, tmp_path, caplog):
    path = tmp_path / "access"
    async with logged(data, path) as web:
        tokens = web.store.tokens
        ann, revoked = tokens.create("ann", "player")
        bob, expired = tokens.create("bob", "player", "2001-01-01T00:00:00.000Z")
        tokens.revoke("ann")
        for token in revoked, expired, "arena_mistyped":
            await web.http.post("/mcp", headers={"Authorization": f"Bearer {token}"})
        await web.http.post("/sign-in", data={"token": revoked})
        await web.http.post("/mcp")
    assert [(e["route"], e["status"], e["token"], e["account"]) for e in entries(path)] == [
        ("/mcp", 401, "revoked", ann.id),
        ("/mcp", 401, "expired", bob.id),
        ("/mcp", 401, "invalid", None),
        ("/sign-in", 401, "revoked", ann.id),
        ("/mcp", 401, None, None),
    ]
    assert caplog.text.count(f"revoked token of account {ann.id}") == 1
    assert path.stat().st_mode & 0o077 == 0


async def test_no_route_or_tool_puts_a_secret_in_it(data, tmp_path):
    path = tmp_path / "access"
    async with logged(data, path, runs_app=True) as web:
        account, token = web.store.tokens.create("ann", "player")
        web.http.headers["Authorization"] = f"Bearer {token}"
        opened = await web.call("open_second_price", seats=["invite", "truthful"])
        match_id, (invitation,) = opened["match_id"], opened["invitations"]
        joined = await web.call("join_match", match_id=match_id, invitation=invitation)
        seat_token = joined["seat_token"]
        turn = await web.call("wait_for_turn", seat_token=seat_token)
        await web.call("submit_move", seat_token=seat_token, turn=turn["turn"], action={"bid": 7})
        tools = {n: each.schema["properties"].keys() for n, each in web.operations.by_name.items()}
        reader = Reader(token, seat_token, opened["opener_token"])
        await Crawler(web.http, web.app.routes, tools, reader, match_id, "second_price").crawl()
        await web.http.post("/api/Zebra", json={"Zebra": 1})
        await web.http.request("ZEBRA", "/Zebra?Zebra", headers={"User-Agent": "Zebra"})
    text = path.read_text().lower()
    for secret in token, seat_token, invitation, opened["opener_token"]:
        assert secret[-12:] not in text
    assert not any(each in text for each in (match_id[:9], "zebra", "bid"))
    moves = [each for each in entries(path) if each["operation"] == "submit_move"]
    assert {(each["route"], each["outcome"]) for each in moves} >= {
        ("/api/{operation}", "ok"),
        ("/mcp", "refused"),
        ("/a2a", "refused"),
    }
    assert {(each["account"], each["match"]) for each in moves} == {(account.id, match_id[:8])}


async def test_old_files_are_limited_and_stay_private(data, tmp_path, monkeypatch):
    monkeypatch.setattr("arena.server.access_log._FILE_BYTES", 300)
    async with logged(data, tmp_path / "logs/access") as web:
        for _ in range(15):
            await web.http.get("/arena.pub")
    assert [each.stat().st_mode & 0o077 for each in (tmp_path / "logs").iterdir()] == [0] * 10


def test_a_file_that_cannot_be_opened_stops_the_server_only_if_it_was_chosen(tmp_path, caplog):
    with pytest.raises(InputError, match="cannot be opened"), logging_access(None, tmp_path, None):
        pass
    with logging_access(None, None, tmp_path):
        assert "standard error" in caplog.text
