"""An operator's commands and a stranger's monitor, on real servers."""

import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

import arena
from arena.client.pins import KeyChanged
from arena.client.remote import open_with_invitations
from tests.support.plain_agent import PlainAgent, says
from tests.support.postgres import PASSWORD
from tests.support.processes import Host, Server, ToolError, run, run_json

LEAKY = """
from arena.core.catalog import find_mechanism

class Leaky(find_mechanism("second_price")):
    name = "leaky"

    def apply(self, state, actions, draws):
        raise ValueError(f"cannot use {actions}")
"""


def restart(server, *between, data=None):
    """A clean stop, some commands, and a start at the same address."""
    server.process.send_signal(signal.SIGTERM)
    server.process.communicate(timeout=60)
    for command in between:
        run(*command)
    server.data = data or server.data
    server.start()


def dishonestly_adopted(copy):
    """No command lets a copy sign beside its original, so this operator edits the database."""
    with closing(sqlite3.connect(copy / "arena.db")) as database, database:
        database.execute("UPDATE logs SET location = NULL")
    return copy


def look(server, *flags, exits=0):
    (seen,) = run_json("monitor", server.url, "--once", *flags, exits=exits)
    return seen


def test_an_arena_that_forks_is_caught_and_the_evidence_verifies_offline(tmp_path):
    """It shows two players different copies of one match."""
    players = [tmp_path / "ann", tmp_path / "bob"]
    with Server(tmp_path / "arena") as server:
        match_id = server.open("second_price", ["open", "truthful"])
        server.kill()
        shutil.copytree(server.data, tmp_path / "fork")
        server.start()
        arena.join(server.url, "truthful", match=match_id, data=players[0])
        assert (look(server)["status"], look(server)["size"]) == ("ok", 2)
        restart(server, data=dishonestly_adopted(tmp_path / "fork"))
        arena.join(server.url, "shader", match=match_id, data=players[1])
        server.open("second_price", ["open"])
        receipts = [part for player in players for part in ("--receipts", player)]
        findings = look(server, *receipts, exits=1)["findings"]
    files = [finding["evidence"] for finding in findings]
    reports = run_json("verify", *files, "--key", server.key, "--data", tmp_path / "judge")
    assert [(r["status"], *r["checks"][-1]["witness"]) for r in reports] == [
        ("valid", "checkpoints"),
        ("valid", "receipts"),
    ]
    assert "does not begin with" in run("verify", files[0], "--data", players[0]).stdout


def test_play_goes_on_across_a_rotation_and_a_move_to_postgresql(tmp_path, database):
    home = ("--data", tmp_path / "arena")
    with (
        Server(tmp_path / "arena", "--allow-target", "127.0.0.1") as server,
        Host(tmp_path / "host", "--agent", "truthful") as host,
        ThreadPoolExecutor() as pool,
    ):
        old_key = shutil.copy(server.key, tmp_path / "old.pub")
        before = arena.join(server.url, "truthful", match=server.open("first_price", ["open"]))
        spanning, (invitation,) = open_with_invitations(
            server.url, "second_price", ["open", host.url, "invite"]
        )
        waiting = pool.submit(
            arena.join, server.url, "truthful", match=spanning, hold_back=True, patience_s=300
        )
        for _ in range(300):
            seats = server.call("get_match", match_id=spanning)["seats"]
            if seats[0]["signed"] and seats[1]["signed"]:
                break
            time.sleep(0.1)
        look(server)
        restart(server, ("key", "rotate", *home), ("move", database, *home))
        last = {"match": spanning, "invitation": invitation, "data": tmp_path / "guest"}
        during = arena.join(server.url, "shader", **last)
        assert waiting.result(60).verify().status == "valid"
        assert [(seat.signed, seat.defaults) for seat in during.verify().seats] == [(True, 0)] * 3
        after = arena.join(server.url, "truthful", match=server.open("first_price", ["open"]))
        seen = look(server)
        assert (seen["size"], seen["findings"], len(seen["notes"])) == (6, [], 1)
        for key, status in (server.key, "valid"), (old_key, "invalid"):
            verdicts = [arena.verify(m.transcript, key=key).status for m in (before, during, after)]
            assert verdicts == ["valid", "valid", status]

        run("backup", tmp_path / "backup", *home)
        lost = server.open("first_price", ["open"])
        look(server)
        restoring = ("restore", tmp_path / "backup", "--data", tmp_path / "restored")
        assert "--new-log" in run(*restoring, exits=2).stderr
        restart(server, (*restoring, "--new-log"), data=tmp_path / "restored")
        assert server.result(after.match_id)["transcript"] == after.transcript
        with pytest.raises(ToolError, match="there is no match"):
            server.result(lost)
        assert [finding["kind"] for finding in look(server, exits=3)["findings"]] == ["new_log"]

        restart(server, data=tmp_path / "impostor")
        with pytest.raises(KeyChanged):
            arena.join(server.url, "truthful", mechanism="first_price")
    assert PASSWORD not in server.log.read_text()


def test_tokens_metrics_and_a_log_with_no_secret(tmp_path, database):
    home = ("--data", tmp_path / "arena", "--database", database)
    (organiser,) = run_json("token", "create", "--role", "organiser", *home)
    (player,) = run_json("token", "create", "--name", "ann", *home)
    (scraper,) = run_json("token", "create", "--role", "metrics", *home)
    boss, token, bid = organiser["token"], player["token"], 731_953
    (tmp_path / "leaky.py").write_text(LEAKY)
    flags = "--require-tokens", "--allow-target", "127.0.0.1", "--database", database
    with (
        Server(tmp_path / "arena", *flags, "--mechanism", f"{tmp_path}/leaky.py:Leaky") as server,
        PlainAgent(lambda _: says(f'{{"bid": "{bid} or so"}}'), token="agents-own-token") as agent,
    ):

        def scrape(bearer):
            headers = {"Authorization": f"Bearer {bearer}"}
            return server.http.get(f"{server.url}/metrics", headers=headers)

        match_id = server.open("leaky", ["open"], token=token, max_bid=10**6)
        seat = server.join(match_id, token=token)
        with pytest.raises(ToolError, match="rules of leaky failed"):
            server.call("submit_move", token, seat_token=seat, turn=1, action={"bid": bid})
        called = server.open(
            "first_price", [f"{agent.url}#token=agents-own-token", "open"], token=boss
        )
        other = server.join(called, token=token)
        server.call("wait_for_turn", token, seat_token=other)
        server.call("submit_move", token, seat_token=other, turn=1, action={"bid": 1}, wait_s=20)
        server.open("first_price", ["open"], token=token)
        with pytest.raises(ToolError):
            server.call("made-up", token)

        assert scrape(token).status_code == 401
        found = {
            (sample.name, *sorted(sample.labels.values())): sample.value
            for family in text_string_to_metric_families(scrape(scraper["token"]).text)
            for sample in family.samples
        }
        assert found["arena_calls_total", "ok", "open"] == 3
        assert found["arena_calls_total", "failed", "submit_move"] == 1
        assert found["arena_calls_total", "refused", "unknown"] == 1
        assert (found["arena_matches", "open"], found["arena_log_size",]) == (1, 5)

        run("token", "revoke", "ann", *home)
        time.sleep(2)
        refused = server.post("/mcp", json={}, headers={"Authorization": f"Bearer {token}"})
        assert refused.status_code == 401
    (listed,) = run_json("token", "list", *home)
    assert [bool(each["revoked_at"]) for each in listed] == [False, True, False]
    log = server.log.read_text()
    assert all(told in log for told in ("leaky.py", "ValueError", "gets the default"))
    for secret in boss, token, seat, other, str(bid), PASSWORD, "agents-own-token":
        assert secret not in log + str(listed)
