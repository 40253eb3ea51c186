"""Older and JavaScript SDKs play real matches, with none of our code."""

import json
import re
import subprocess

import pytest

import arena
from tests.support.peers import SCRIPTS, installed, node, peer_python, said_by, with_packages
from tests.support.processes import run


def assert_bid_its_value_after_a_refusal(said, server, via):
    report = arena.verify(said["transcript"], key=server.key)
    assert report.status == "valid"
    assert (report.seats[0].via, report.seats[0].moves, report.seats[0].defaults) == (via, 1, 0)
    lines = [json.loads(line) for line in said["transcript"].splitlines()[:-1]]
    own = {x["event"]["type"]: x.get("opening") for x in lines if x["event"].get("seat") == 0}
    assert own["move"]["action"] == {"bid": own["deal"]["values"]}
    (refusal,) = said["refusals"]
    assert "bid" in refusal


@pytest.mark.parametrize(
    ("binding", "manner", "path"),
    [
        ("JSONRPC", "stream", "/a2a"),
        ("JSONRPC", "block", "/a2a"),
        ("HTTP+JSON", "stream", "/a2a/rest/v1/message:stream"),
        ("HTTP+JSON", "block", "/a2a/rest/v1/message:send"),
    ],
)
def test_an_a2a_0_3_client_joins(server, binding, manner, path):
    match_id = server.open("second_price", ["open", "truthful"])
    script = SCRIPTS / "a2a_0_3_client.py"
    said = said_by(peer_python(), script, server.url, match_id, binding, manner)
    assert said["sdk"].startswith("0.3.")
    assert (said["paths"], said["state"]) == ([path], "completed")
    assert_bid_its_value_after_a_refusal(said, server, "a2a")


@pytest.fixture(scope="module")
def old_agents():
    command = [*peer_python(), SCRIPTS / "a2a_0_3_agents.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, "the agents did not start"
            yield url
        finally:
            process.kill()


def assert_called_and_heard(url):
    match = arena.play("second_price", [url, "truthful"], params={"values": [71, 40]}, timeout_s=20)
    report = match.verify()
    assert report.status == "valid"
    seat = report.seats[0]
    assert (seat.via, seat.moves, seat.defaults, seat.failures) == ("called", 1, 0, {})
    assert '"action":{"bid":71}' in match.transcript


@pytest.mark.parametrize("manner", ["stream", "block"])
@pytest.mark.parametrize("reply", ["message", "status", "artifact"])
@pytest.mark.parametrize("binding", ["jsonrpc", "rest"])
def test_an_a2a_0_3_agent_is_called(old_agents, binding, reply, manner):
    assert_called_and_heard(f"{old_agents}/{binding}/{reply}/{manner}/127.0.0.1")


@pytest.mark.parametrize("binding", ["jsonrpc", "rest"])
def test_a_card_that_advertises_every_address_is_called_where_it_was_found(old_agents, binding):
    assert_called_and_heard(f"{old_agents}/{binding}/artifact/stream/0.0.0.0")


def test_the_python_mcp_sdk_1_plays(server):
    said = said_by(peer_python(), SCRIPTS / "mcp_1_client.py", server.url)
    assert said["sdk"].startswith("1.")
    assert said["protocol"] == "2025-11-25"
    assert_bid_its_value_after_a_refusal(said, server, "mcp")


@pytest.mark.parametrize(
    ("choice", "protocol"),
    [("sdk", "2025-11-25"), ("client", "2025-11-25"), ("client auto", "2026-07-28")],
)
def test_the_javascript_mcp_sdks_play(server, tmp_path, choice, protocol):
    script = with_packages(SCRIPTS, tmp_path / "peers") / "mcp_client.mjs"
    said = said_by(node(), script, server.url, *choice.split())
    assert said["protocol"] == protocol
    assert_bid_its_value_after_a_refusal(said, server, "mcp")


@pytest.mark.parametrize(
    "scenario",
    [
        "server-initialize",
        "ping",
        "tools-list",
        "resources-list",
        "prompts-list",
        "dns-rebinding-protection",
    ],
)
def test_the_mcp_conformance_suite(server, tmp_path, scenario):
    suite = installed("javascript/node_modules/@modelcontextprotocol/conformance/dist/index.js")
    options = ["--url", f"{server.url}/mcp", "--scenario", scenario]
    said = run(suite, "server", *options, command=node(), cwd=tmp_path).stdout
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed", said), said
