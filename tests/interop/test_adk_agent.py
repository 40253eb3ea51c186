"""An agent built on Google's ADK plays as it is, and its thoughts neither bind nor are heard."""

import os
import subprocess

import pytest

import arena
from tests.support.peers import SCRIPTS, installed


@pytest.fixture(scope="module")
def adk_agent():
    command = [installed("frameworks/bin/python"), "-I", SCRIPTS / "adk_agent.py"]
    quiet = {**os.environ, "OTEL_SDK_DISABLED": "true"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, "the agent did not start"
            yield url
        finally:
            process.kill()


def test_the_bid_that_it_weighed_and_dropped_is_not_paid(adk_agent):
    match = arena.play("first_price", [adk_agent, "truthful"], params={"values": [82, 30]})
    report = match.verify()
    assert (report.status, report.seats[0].failures) == ("valid", {"form": 1})
    assert match.outcome["payments"] == [41, 0]


def test_it_plays_a_whole_negotiation_in_one_session_and_only_its_talk_is_heard(adk_agent):
    heard = []

    def listener(turn):
        heard[:] = [each["text"] for each in turn.view["messages"]]
        return {"type": "pass"}

    match = arena.play("alternating_offers", [adk_agent, listener], params={"rounds": 3})
    assert (match.verify().status, match.defaults) == ("valid", 0)
    assert heard == [f"This is my turn number {number}." for number in (1, 2, 3)]
    assert "FLOOR" not in match.transcript
