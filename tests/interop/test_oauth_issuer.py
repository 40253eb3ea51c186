"""The official MCP client signs in through a real issuer, npm's oidc-provider, and plays."""

import asyncio
import shutil
import subprocess

import httpx
import pytest
from lxml import html
from mcp import Client
from mcp.client.oauth import BearerAuth, BrowserAuth, ClientCredentialsAuth

import arena
from tests.support.peers import SCRIPTS, installed, node
from tests.support.processes import Server, run_json

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("issuer")
    (folder / "node_modules").symlink_to(installed("issuer/node_modules"))
    command = [*node(), shutil.copy(SCRIPTS / "issuer.mjs", folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http"))
        finally:
            process.kill()


@pytest.fixture(scope="module")
def guarded(issuer, tmp_path_factory):
    flags = "--oauth-issuer", issuer, "--oauth-scope", "play"
    with Server(tmp_path_factory.mktemp("arena"), *flags) as running:
        yield running


def signing_in_as(person):
    def browse(url):
        with httpx.Client(follow_redirects=True) as browser:
            page = browser.get(url)
            for fields in ({"login": person, "password": "any"}, {}):  # sign in, and consent
                (form,) = html.fromstring(page.text).forms
                page = browser.post(page.url.join(form.action), data={**form.fields, **fields})
            page.raise_for_status()

    async def open_url(url):
        browsing.append(asyncio.create_task(asyncio.to_thread(browse, url)))

    browsing = []
    return BrowserAuth("a host", open_url=open_url)


async def answer(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).structured_content


async def test_two_people_sign_in_and_each_holds_only_their_own_seat(guarded):
    async with (
        asyncio.timeout(60),
        Client(f"{guarded.url}/mcp", auth=signing_in_as("ada@example.org")) as ada,
        Client(f"{guarded.url}/mcp/player", auth=signing_in_as("bo@example.org")) as bo,
        Client(f"{guarded.url}/mcp/player", auth=signing_in_as("ada@example.org")) as ada_again,
    ):
        opened = await answer(ada, "open_first_price", seats=["open"] * 2, disclosure="public")
        match_id = opened["match_id"]
        tokens = [
            (await answer(c, "join_match", match_id=match_id))["seat_token"] for c in (ada, bo)
        ]
        assert "not one" in (await answer(bo, "wait_for_turn", seat_token=tokens[0]))["error"]
        for client, token, bid in zip((ada_again, bo), tokens, (7, 3), strict=True):
            turn = (await answer(client, "wait_for_turn", seat_token=token))["turn"]
            await answer(client, "submit_move", seat_token=token, turn=turn, action={"bid": bid})
        result = await answer(ada, "get_result", match_id=match_id, transcript=True)
    assert arena.verify(result["transcript"], key=guarded.key).status == "valid"
    assert result["outcome"]["payments"] == [7, 0]
    assert "example.org" not in str(result)
    (listed,) = run_json("token", "list", "--data", guarded.data)
    accounts = {each["name"]: each["account"] for each in listed}
    seated = [seat["account"] for seat in result["seats"]]
    assert seated == [accounts["oauth:ada@example.org"], accounts["oauth:bo@example.org"]]


async def test_a_program_signs_in_with_client_credentials_and_an_arena_token_still_works(
    guarded, issuer
):
    url = f"{guarded.url}/mcp"
    (own,) = run_json("token", "create", "--data", guarded.data)
    secret = {"client_id": "robot", "client_secret": "robot-secret"}
    robot = ClientCredentialsAuth(url, issuer=issuer, scopes=["play"], **secret)
    for auth in (robot, BearerAuth(own["token"])):
        async with Client(url, auth=auth) as client:
            assert "matches" in await answer(client, "list_matches")


@pytest.mark.parametrize(
    ("resource", "scope", "status"),
    [("{}/mcp", "play", 200), ("{}/mcp", "watch", 403), ("https://shop.example/mcp", "play", 401)],
)
def test_a_token_must_be_for_this_arena_and_its_scope(guarded, issuer, resource, scope, status):
    asked = {"grant_type": "client_credentials", "scope": scope}
    asked["resource"] = resource.format(guarded.url)
    given = httpx.post(f"{issuer}/token", data=asked, auth=("robot", "robot-secret")).json()
    headers = {"Authorization": f"Bearer {given['access_token']}"}
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert guarded.post("/mcp", json=ping, headers=headers).status_code == status
