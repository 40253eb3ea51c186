"""Nothing acknowledged is lost, and nothing that is not durable is acknowledged."""

import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import arena
from arena.core.catalog import find_agent
from tests.core.test_catalog import install
from tests.support.processes import Server, ToolError

PASS = {"type": "pass"}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "arena") as running:
        yield running


def verified(server, match_id, receipts):
    transcript = server.result(match_id)["transcript"]
    report = server.call("verify_transcript", transcript=transcript, receipts=receipts)
    assert report["status"] == "valid"
    return report


def test_a_kill_loses_no_acknowledged_move_and_every_match_resumes(server):
    unfilled = server.open("second_price", ["open", "truthful"])
    sealed = server.open("first_price", ["open", "open"])
    bargain = server.open("alternating_offers", ["open", "boulware"], timeout_s=3)
    bidders, haggler = [server.join(sealed), server.join(sealed)], server.join(bargain)
    bid, passed = server.move(bidders[0], 1, {"bid": 9}), server.move(haggler, 1, PASS)
    server.kill()
    time.sleep(3)  # longer than the haggler's deadline, which must not run while the arena is down
    server.start()

    server.move(haggler, 3, {"type": "accept", "offer": 2})
    assert not any(s["defaults"] for s in verified(server, bargain, [passed["receipt"]])["seats"])
    assert server.move(bidders[0], 1, {"bid": 9}) == bid
    server.move(bidders[1], 1, {"bid": 8})
    assert verified(server, sealed, [bid["receipt"]])["outcome"]["payments"] == [9, 0]
    assert server.turn(server.join(unfilled))["status"] == "your_turn"


def test_a_resumed_match_ends_even_if_nobody_calls_again(server):
    match_id = server.open("second_price", ["open"], timeout_s=2)
    server.join(match_id)
    server.kill()
    server.start()
    for _ in range(200):
        if server.result(match_id)["status"] == "finished":
            return
        time.sleep(0.1)
    pytest.fail("its deadline never fired")


def test_signed_clients_ride_out_a_kill_between_commit_and_reveal(server):
    match_id = server.open("pact", ["open", "open"], rounds=3, chat="off")

    def saboteur(turn):
        if turn.view["round"] == 2:
            time.sleep(0.3)  # by now the other seat has committed
            server.kill()
            server.start()
        return find_agent("conceder")(turn)

    with ThreadPoolExecutor() as pool:
        matches = [
            pool.submit(arena.join, server.url, agent, match=match_id, protocol=via, hold_back=True)
            for agent, via in ((saboteur, "a2a"), ("conceder", "mcp"))
        ]
    for match in (future.result() for future in matches):
        report = match.verify()
        assert (report.status, match.defaults) == ("valid", 0)
        assert [seat.held_back for seat in report.seats] == [3, 3]


def test_a_move_that_cannot_be_stored_is_refused_and_seen_by_nobody(server):
    match_id = server.open("alternating_offers", ["open", "open"])
    first, second = server.join(match_id), server.join(match_id)
    database = sqlite3.connect(server.data / "arena.db", isolation_level=None)
    failing = "SELECT json('not json')"
    database.execute(f"CREATE TRIGGER broken BEFORE INSERT ON records BEGIN {failing}; END")
    with pytest.raises(ToolError, match="nothing changed"):
        server.move(first, 1, {"type": "quit"})
    assert server.turn(second, timeout_s=0)["status"] == "waiting"
    database.execute("DROP TRIGGER broken")
    database.close()
    receipts = [server.move(first, 1, PASS), server.move(second, 2, {"type": "quit"})]
    verified(server, match_id, [answer["receipt"] for answer in receipts])


def test_two_servers_on_one_store_run_one_match_with_no_fork(server):
    with Server(server.data) as twin:
        match_id = server.open("alternating_offers", ["open", "open"], rounds=5)
        tokens, receipts = [twin.join(match_id), server.join(match_id)], []
        for turn in range(1, 11):

            def race(each, turn=turn):
                action = {**PASS, "message": each.url}
                try:
                    return [each.move(tokens[(turn - 1) % 2], turn, action)["receipt"]]
                except ToolError:
                    return []

            with ThreadPoolExecutor() as pool:
                (receipt,) = [r for won in pool.map(race, (server, twin)) for r in won]
            receipts.append(receipt)
        assert all(each.turn(tokens[0])["status"] == "finished" for each in (server, twin))
        verified(twin, match_id, receipts)


def test_ctrl_c_stops_the_server_cleanly_while_a_seat_waits(server):
    token = server.join(server.open("second_price", ["open", "open"]))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.turn, token)
        time.sleep(0.5)
        server.process.send_signal(signal.SIGINT)
        with pytest.raises(ToolError, match="stopping"):
            waiting.result()
    assert server.process.wait(20) == 0
    assert server.log.read_text() == ""


def test_a_match_whose_rules_are_gone_is_kept_for_an_hour_and_then_ended(tmp_path, monkeypatch):
    def overdue(match_id, seconds):
        with closing(sqlite3.connect(server.data / "arena.db")) as database, database:
            change = "UPDATE progress SET deadline = ? WHERE match_id = ?"
            database.execute(change, (time.time() - seconds, match_id))

    install(tmp_path, "gift = gift:Gift")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Server(tmp_path / "arena") as server:
        kept, lost = (server.open("gift", ["open", "open"]) for _ in range(2))
        first, _ = server.join(lost), server.join(lost)
        receipt = server.move(first, 1, {"bid": 1})["receipt"]
        server.kill()
        overdue(kept, 3000)
        overdue(lost, 4000)
        monkeypatch.delenv("PYTHONPATH")
        server.start()
        for _ in range(200):
            if server.result(lost)["status"] == "aborted":
                break
            time.sleep(0.1)
        assert server.result(lost, first)["aborted"] == "mechanism_error"
        assert server.turn(first)["status"] == "finished"
        assert server.result(kept)["status"] == "open"
        assert server.http.get(f"{server.url}/matches/{lost}").status_code == 200
        server.kill()
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        server.start()
        verified(server, lost, [receipt])
