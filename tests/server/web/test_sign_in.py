"""Reading the pages of an arena that needs tokens."""

import httpx
import pytest

from arena.server.app import create_app
from arena.server.http.sessions import LASTS_S
from tests.support.web import Arena

pytestmark = pytest.mark.anyio

HTML = {"Accept": "text/html"}


@pytest.fixture
async def web(data):
    async with Arena(data, "second_price", needs_token=True) as running:
        running.account, running.token = running.store.tokens.create("ann", "player")
        yield running


async def sign_in(web, **fields):
    return await web.http.post("/sign-in", data={"token": web.token, **fields})


async def test_signing_in_leads_back_to_the_page_and_signing_out_ends_it(web):
    refused = await web.http.get("/?status=open", headers=HTML)
    assert refused.status_code == 401
    assert 'name="next" value="/?status=open"' in refused.text
    assert "not a valid access token" in (await sign_in(web, token="guess")).text

    answer = await sign_in(web, token=f" {web.token}\n", next="/?status=open")
    assert answer.headers["location"] == "/?status=open"
    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert web.token not in cookie
    opened = await web.call("open_second_price")
    assert opened["disclosure"] == "private"
    assert opened["match_id"] in await web.text("/")
    assert "This match is private" in await web.text(f"/matches/{opened['match_id']}")

    await web.http.post("/sign-out")
    await web.text("/", 401)


@pytest.mark.parametrize(
    "elsewhere", ["//a.example", "/\\a.example", "/\t/a.example", "https://a.example"]
)
async def test_signing_in_never_leads_to_another_site(web, elsewhere):
    assert (await sign_in(web, next=elsewhere)).headers["location"] == "/"


async def test_another_site_can_neither_use_the_cookie_nor_set_it(web):
    await sign_in(web)
    for path in ("/mcp", "/a2a", "/a2a/rest/message:send"):
        assert (await web.http.post(path, json={})).status_code == 401
    for headers in (
        {"Content-Type": "text/plain"},
        {"Origin": "https://a.example"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
    ):
        sent = await web.http.post("/api/open_second_price", json={}, headers=headers)
        assert sent.status_code == 403
    forged = await web.http.post("/sign-in", data={"token": web.token}, headers={"Origin": "null"})
    assert forged.status_code == 403


async def test_a_session_ends_with_its_token_and_with_time(web, monkeypatch):
    monkeypatch.setattr("arena.server.callers._TRUSTED_FOR_S", 0)
    await sign_in(web)
    with monkeypatch.context() as later:
        later.setattr("arena.server.http.sessions.LASTS_S", -LASTS_S)
        await web.text("/", 401)
    await web.text("/")
    web.store.tokens.revoke(web.account.id)
    await web.text("/", 401)


async def test_with_public_anyone_watches_dealt_matches_and_no_others(data):
    async with Arena(data, "second_price", needs_token=True, is_public=True) as web:
        headers = {"Authorization": f"Bearer {web.store.tokens.create('ann', 'player')[1]}"}
        for more, status in (({}, 200), ({"values": [5]}, 404)):
            arguments = {"seats": ["truthful"], **more}
            opened = await web.http.post("/api/open_second_price", json=arguments, headers=headers)
            match_id = opened.json()["match_id"]
            await web.text(f"/matches/{match_id}/transcript.jsonl", status)
            assert (match_id in await web.text("/")) == (status == 200)
        await web.text("/open", 401)


async def test_only_the_metrics_role_counts_what_happens_in_private_matches(web):
    async def scraped_by(role):
        token = web.store.tokens.create(role, role)[1]
        return (await web.http.get("/metrics", headers={"Authorization": f"Bearer {token}"})).text

    await sign_in(web)
    match_id = (await web.call("open_second_price", seats=["open"]))["match_id"]
    seat = await web.call("join_match", match_id=match_id)
    await web.call("submit_move", seat_token=seat["seat_token"], turn=1, action={"bid": 1})
    for role, count in (("metrics", 1), ("organiser", 0)):
        for name in ("open", "join_match", "submit_move"):
            assert f'total{{operation="{name}",outcome="ok"}} {count}.0' in await scraped_by(role)


@pytest.mark.parametrize(
    ("published", "host", "status"),
    [
        ("https://arena.example", "arena.example:443", 200),
        ("https://Arena.example:443", "arena.example", 200),
        ("http://arena.example", "arena.example:80", 200),
        ("https://arena.example", "arena.example:80", 421),
        ("https://arena.example:8443", "arena.example", 421),
    ],
)
async def test_a_host_may_name_its_schemes_own_port(web, published, host, status):
    transport = httpx.ASGITransport(create_app(web.operations, [published]))
    async with httpx.AsyncClient(transport=transport, base_url=published) as http:
        assert (await http.get("/arena.pub", headers={"Host": host})).status_code == status
