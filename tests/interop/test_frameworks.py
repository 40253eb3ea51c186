"""Agent frameworks play whole matches on their own defaults, with a scripted model."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import arena
from arena.core.catalog import mechanism_names
from tests.support.peers import SCRIPTS, installed
from tests.support.tool_calling_model import ToolCallingModel

SAID = 'Meet me at "twelve",\nplease.'
SLOW_SEAT_S = 20


def run_host(framework, mcp_url, script):
    """The model's last words, as the framework gives them, and the model."""
    command = [installed("frameworks/bin/python"), "-I", SCRIPTS / "framework_host.py", framework]
    with ToolCallingModel(script) as model:
        done = subprocess.run(
            [*command, mcp_url, model.url], capture_output=True, text=True, timeout=240
        )
    assert model.faults == []
    assert done.returncode == 0, done.stderr
    return json.loads(json.loads(done.stdout)), model


def playing(match_id, choose):
    token = (yield "join_match", {"match_id": match_id, "name": "model"})["seat_token"]
    turn = {"status": "waiting"}
    while turn["status"] != "finished":
        if turn["status"] == "waiting":
            turn = yield "wait_for_turn", {"seat_token": token}
        else:
            move = {"seat_token": token, "turn": turn["turn"], "action": choose(turn)}
            turn = (yield "submit_move", {**move, "wait_s": 4.5})["next"]
    result = yield "get_result", {"match_id": match_id, "seat_token": token}
    return json.dumps({"match_id": match_id, "token": token, "outcome": result["outcome"]})


def bargaining():
    """It asks for 12, which the other seat cannot bear, and then settles for 10."""
    prices = {"8": 0, "10": 5, "12": 10}
    opened = yield "open_alternating_offers", {
        "issues": [{"name": "Price", "options": list(prices)}],
        "values": [
            {"scores": {"Price": prices}},
            {"scores": {"Price": {"8": 10, "10": 9, "12": 0}}, "reservation": 1},
        ],
        "rounds": 2,
        "seats": ["open", "conceder"],
        "disclosure": "public",
        "match_settings": {"repair": False},
    }  # fmt: skip
    offers = iter([{"deal": {"Price": "12"}, "message": SAID}, {"deal": {"Price": "10"}}])
    return (yield from playing(opened["match_id"], lambda _: {"type": "offer", **next(offers)}))


@pytest.mark.parametrize("framework", ["openai_agents", "google_genai", "langchain", "adk"])
def test_a_framework_opens_a_negotiation_and_reaches_a_deal(server, framework):
    said, model = run_host(framework, f"{server.url}/mcp", bargaining())
    assert model.tools >= {f"open_{name}" for name in mechanism_names()}
    transcript = server.result(said["match_id"], said["token"])["transcript"]
    report = arena.verify(transcript, key=server.key)
    assert report.status == "valid"
    assert (report.seats[0].via, report.seats[0].moves, report.seats[0].defaults) == ("mcp", 2, 0)
    assert said["outcome"]["utilities"] == report.outcome["utilities"] == [5, 9]
    assert json.dumps(SAID) in transcript


def test_openais_sdk_outlasts_a_slow_seat_within_its_timeout_and_its_ten_turns(server):
    match_id = server.open("first_price", ["open", "open"], values=[50, 90], disclosure="public")
    token = server.join(match_id, seat=0)

    def bid_slowly():
        turn = next(t for _ in range(10) if (t := server.turn(token))["status"] == "your_turn")
        time.sleep(SLOW_SEAT_S)
        server.move(token, turn["turn"], {"bid": 30})

    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(bid_slowly)
        script = playing(match_id, lambda _: {"bid": 61})
        said, model = run_host("openai_agents", f"{server.url}/mcp/player", script)
        slow.result()
    assert said["outcome"]["payments"] == [0, 61]
    assert model.calls.count("wait_for_turn") >= 3
