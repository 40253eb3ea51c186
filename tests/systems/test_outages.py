"""A server whose database is away or full, or which is told to stop. No seat pays for it."""

import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from arena.inputs.data_folder import DataFolder
from arena.store.database import Database
from tests.support.fault_run import fault_run
from tests.support.postgres import PASSWORD
from tests.support.processes import Server, ToolError

PASS, QUIT = {"type": "pass"}, {"type": "quit"}
TURN_S = 3

on_both = pytest.mark.parametrize("kind", ["sqlite", "postgres"])


@pytest.fixture
def url(kind, request, tmp_path):
    if kind == "postgres":
        return request.getfixturevalue("database")
    return DataFolder(tmp_path / "arena").database_url()


@pytest.fixture
def server(url, tmp_path):
    flags = ["--database", url, "--mechanisms", "alternating_offers"]
    with Server(tmp_path / "arena", *flags) as running:
        yield running
    assert PASSWORD not in running.log.read_text()
    assert "Traceback" not in running.log.read_text()


@contextmanager
def no_file_can_grow(server, url, request):
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def no_record_fits(server, url, request):
    """Rows that are changed in place still do, so the server's clock goes on ticking."""
    database = Database(url)
    with database.writing() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql "
            "AS 'BEGIN RAISE disk_full; END';"
            "CREATE TRIGGER no_room BEFORE INSERT ON records EXECUTE FUNCTION no_room()"
        )
    yield
    with database.writing() as connection:
        connection.exec_driver_sql("DROP TRIGGER no_room ON records")
    database.close()


@contextmanager
def it_has_crashed(server, url, request):
    postgres = request.getfixturevalue("postgres")
    postgres.crash()
    try:
        assert server.http.get(f"{server.url}/healthz").status_code == 503
        yield
    finally:
        postgres.start()


def refusals(server, token, turn):
    """What a move is answered with over MCP, and over A2A."""
    move = {"seat_token": token, "turn": turn, "action": QUIT}
    tool = {"name": "submit_move", "arguments": move}
    rpc = {"jsonrpc": "2.0", "id": 1}
    by_mcp = server.post("/mcp", json={**rpc, "method": "tools/call", "params": tool})
    parts = [{"data": {"op": "submit_move", **move}}]
    sent = {"message": {"messageId": "1", "role": "ROLE_USER", "parts": parts}}
    by_a2a = server.post("/a2a", json={**rpc, "method": "SendMessage", "params": sent})
    return [
        by_mcp.json()["result"]["structuredContent"],
        by_a2a.json()["result"]["message"]["parts"][0]["data"],
    ]


def patiently(call, *arguments):
    for _ in range(20):
        try:
            return call(*arguments)
        except ToolError as error:
            if "try again" not in str(error):
                raise
        time.sleep(0.05)
    raise TimeoutError


def assert_whole(server, match_id, answers):
    transcript, receipts = server.result(match_id)["transcript"], [a["receipt"] for a in answers]
    report = server.call("verify_transcript", transcript=transcript, receipts=receipts)
    assert report["status"] == "valid"
    assert [seat["defaults"] for seat in report["seats"]] == [0, 0]


@pytest.mark.parametrize(
    ("kind", "fault"),
    [("sqlite", no_file_can_grow), ("postgres", no_record_fits), ("postgres", it_has_crashed)],
)
def test_moves_are_refused_as_retryable_and_play_resumes(server, url, request, fault):
    tried, quiet = [server.open("alternating_offers", ["open"] * 2, timeout_s=TURN_S) for _ in "12"]
    first, second = server.join(tried), server.join(tried)
    thinker, _ = server.join(quiet), server.join(quiet)
    before = server.move(first, 1, PASS)
    with fault(server, url, request):
        for _ in range(2):
            for refusal in refusals(server, second, 2):
                assert (refusal["retryable"], refusal["retry_after_s"]) == (True, 1)
            time.sleep(TURN_S * 0.6)
    assert_whole(server, tried, [before, patiently(server.move, second, 2, QUIT)])
    assert_whole(server, quiet, [patiently(server.move, thinker, 1, QUIT)])


@on_both
def test_a_clean_stop_stores_and_answers_a_move_under_way(server, url):
    match_id = server.open("alternating_offers", ["open", "open"])
    first, second = server.join(match_id), server.join(match_id)
    elsewhere = server.join(server.open("alternating_offers", ["open", "open"]))
    database = Database(url)
    with ThreadPoolExecutor() as pool, database.writing():  # the move queues behind this
        waiting = pool.submit(server.turn, elsewhere)
        move = {"seat_token": first, "turn": 1, "action": PASS, "wait_s": 20}
        moving = pool.submit(server.call, "submit_move", **move)
        time.sleep(1)
        server.process.terminate()
        with pytest.raises(ToolError, match="stopping"):
            waiting.result()
        assert not moving.done()
    database.close()
    assert server.process.wait(20) == 0
    server.kill()
    server.start()
    assert_whole(server, match_id, [moving.result(), server.move(second, 2, QUIT)])


@on_both
def test_a_short_fault_run_loses_nothing(kind, request, tmp_path):
    cluster = request.getfixturevalue("postgres") if kind == "postgres" else None
    counts = fault_run(tmp_path, cluster, matches=30, kills=3, allowed_s=10)
    assert (counts["kills"], counts["database outages"]) == (3, 1)
    assert counts["matches"] >= 30
    assert counts["calls repeated"] > 0
    assert counts["turns heard of late"] == 0
