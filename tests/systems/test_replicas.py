"""Two replicas on PostgreSQL behind nginx, as docs/guides/deploying.md sets them up."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import arena
from arena.core.catalog import find_agent
from tests.support.nginx import Nginx
from tests.support.plain_agent import PlainAgent, says, turn_in
from tests.support.postgres import PASSWORD
from tests.support.processes import Server, ToolError, run_json
from tests.support.watching import Seated, moves_in, watching

PASS = {"type": "pass"}


@pytest.fixture(scope="module")
def proxy(postgres, tmp_path_factory):
    home, database = tmp_path_factory.mktemp("deployment"), postgres.new_database()
    nginx, data = Nginx(home / "nginx"), home / "arena"
    shared = ["--database", database]
    (made,) = run_json("token", "create", "--role", "organiser", "--data", data, *shared)
    nginx.token = made["token"]
    shared += [
        "--require-tokens",
        "--public",
        "--public-url",
        nginx.url,
        "--allow-target",
        "127.0.0.1",
    ]
    shared += ["--mechanisms", "alternating_offers,first_price,second_price"]
    with ExitStack() as stack:
        nginx.replicas = [stack.enter_context(Server(data, *shared)) for _ in range(2)]
        for each in (stack.enter_context(nginx), *nginx.replicas):
            each.http.headers["Authorization"] = f"Bearer {nginx.token}"
        yield nginx
    logs = nginx.log.read_text() + nginx.replicas[0].log.read_text()
    for unwanted in (PASSWORD, nginx.token, "seat_", "Traceback"):
        assert unwanted not in logs


def verified(proxy, match_id, receipts=()):
    transcript = proxy.result(match_id)["transcript"]
    key = proxy.replicas[0].key.read_text()
    report = proxy.call("verify_transcript", transcript=transcript, receipts=receipts, key=key)
    assert report["status"] == "valid"
    return report


def defaults(report):
    return [seat["defaults"] for seat in report["seats"]]


def test_the_proxy_takes_turns_and_publishes_its_own_address(proxy):
    cards = [proxy.http.get(f"{proxy.url}/.well-known/agent-card.json") for _ in range(2)]
    assert len({card.headers["X-Replica"] for card in cards}) == 2
    assert {card.json()["supportedInterfaces"][0]["url"] for card in cards} == {f"{proxy.url}/a2a"}
    assert proxy.post("/mcp", json={}, headers={"Authorization": "none"}).status_code == 401
    assert proxy.post("/mcp", json={}, headers={"Host": "other.example"}).status_code == 421


def test_signed_clients_play_over_tls_while_each_replica_is_lost_in_turn(proxy, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(proxy.certificate))
    match_id = proxy.open("alternating_offers", ["open", "open"], rounds=4)
    token = proxy.join(proxy.open("second_price", ["open", "open"]))
    doomed = list(proxy.replicas)

    def saboteur(turn):
        if doomed:
            victim = doomed.pop()
            victim.kill()
            for _ in range(2):  # nginx logs a failed attempt with its path, unless told not to
                assert proxy.http.get(f"{proxy.url}/a2a/rest/tasks/{token}").status_code == 200
            victim.start()
        return find_agent("boulware")(turn)

    with ThreadPoolExecutor() as pool:
        options = {"match": match_id, "token": proxy.token}
        playing = [
            pool.submit(arena.join, proxy.url, agent, protocol=protocol, **options)
            for agent, protocol in ((saboteur, "a2a"), ("boulware", "mcp"))
        ]
    assert not doomed
    for match in (future.result() for future in playing):
        report = match.verify()
        assert (report.status, match.defaults) == ("valid", 0)
        assert report.check("receipts").verdict == "holds"


def test_a_stream_passes_the_proxy_event_by_event(proxy):
    match_id = proxy.open("alternating_offers", ["open", "open"])
    first, second = proxy.join(match_id), proxy.join(match_id)
    request = {"jsonrpc": "2.0", "id": 1, "method": "SubscribeToTask", "params": {"id": second}}
    with proxy.http.stream("POST", f"{proxy.url}/a2a", json=request) as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(events)["result"]["task"]["status"]["state"] == "TASK_STATE_WORKING"
        proxy.move(first, 1, PASS)
        *_, last = events
    assert last["result"]["statusUpdate"]["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"


def test_a_spectator_sees_each_move_through_the_proxy(proxy):
    match = Seated(proxy, "alternating_offers", disclosure="public")
    with watching(proxy, match.id) as events:
        next(events)
        match.send(0, PASS)
        assert [move["seat"] for move in moves_in(next(events))] == [0]


def test_a_waiting_seat_wakes_on_a_move_made_elsewhere(proxy):
    one, other = proxy.replicas
    match_id = one.open("alternating_offers", ["open", "open"])
    first, second = other.join(match_id), one.join(match_id)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(other.turn, second, 29)
        time.sleep(0.5)
        assert not waiting.done()
        one.move(first, 1, PASS)
        turn = waiting.result(timeout=10)
    assert (turn["status"], turn["turn"]) == ("your_turn", 2)
    assert one.turn(second)["deadline"] == turn["deadline"]
    assert other.turn(first, timeout_s=0)["status"] == "waiting"


def test_of_two_moves_for_a_turn_one_stands_and_a_repeat_gets_its_receipt(proxy):
    match_id = proxy.open("alternating_offers", ["open", "open"], rounds=5)
    tokens, receipts = [proxy.join(match_id), proxy.join(match_id)], []

    def race(turn, actions):
        def send(replica, action):
            try:
                return replica.move(tokens[(turn - 1) % 2], turn, action)["receipt"]
            except ToolError:
                return None

        with ThreadPoolExecutor() as pool:
            return list(pool.map(send, proxy.replicas, actions))

    for turn in range(1, 11, 2):
        (won,) = filter(None, race(turn, [{**PASS, "message": said} for said in "ab"]))
        once, again = race(turn + 1, [PASS, PASS])
        assert once == again
        receipts += [won, once]
    verified(proxy, match_id, receipts)


def test_a_deadline_that_both_replicas_see_fires_once(proxy):
    match_id = proxy.open("alternating_offers", ["open", "open"], rounds=2, timeout_s=0.5)
    tokens = [replica.join(match_id) for replica in proxy.replicas]
    began = time.monotonic()
    while any(
        r.turn(t)["status"] != "finished" for r, t in zip(proxy.replicas, tokens, strict=True)
    ):
        assert time.monotonic() < began + 60
        time.sleep(0.1)
    assert defaults(verified(proxy, match_id)) == [2, 2]
    assert time.monotonic() - began > 1.5  # no turn was cut short by the last one's deadline


def test_strangers_who_ask_different_replicas_at_once_are_sent_to_one_match(proxy):
    def ask(replica):
        return replica.call("next_match", mechanism="first_price")["match_id"]

    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(ask, proxy.replicas * 2))) == 1


def test_one_replica_calls_an_agent_and_another_takes_over_when_it_hangs(proxy):
    caller, other = proxy.replicas
    is_taken_over, asked = threading.Event(), []

    def answer(message):
        asked.append(turn_in(message)["turn"])
        if asked == [1, 3]:
            caller.process.send_signal(signal.SIGSTOP)
            is_taken_over.wait(60)
            return says('{"type": "quit"}')
        if asked == [1, 3, 3, 5]:
            caller.process.send_signal(signal.SIGCONT)
            is_taken_over.set()
            time.sleep(1)  # for it to hear the stale answer, and to call again if it would
        return says(json.dumps(PASS))

    with PlainAgent(answer) as agent:
        # The turn is shorter than the lease, which must not cost the agent its move.
        match_id = caller.open("alternating_offers", [agent.url, "open"], rounds=4, timeout_s=5)
        token = other.join(match_id)
        try:
            for _ in range(8):
                if (turn := other.turn(token))["status"] == "your_turn":
                    other.move(token, turn["turn"], PASS)
        finally:
            caller.process.send_signal(signal.SIGCONT)
    assert asked == [1, 3, 3, 5, 7]
    assert len({message["contextId"] for message in agent.messages}) == 1
    assert defaults(verified(proxy, match_id)) == [0, 0]
