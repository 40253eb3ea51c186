"""Spectators on another replica, and one who stops reading."""

import asyncio
import socket
import time
from itertools import islice

import pytest

from arena.inputs.data_folder import DataFolder
from arena.server import listener
from arena.server.app import create_app
from arena.server.operations.dispatch import Operations
from arena.server.web.watching import broadcast
from arena.store.store import Store
from tests.support.processes import Server
from tests.support.watching import Seated, moves_in, watching


def test_a_match_is_watched_and_replayed_on_a_replica_that_no_seat_uses(tmp_path, database):
    flags = "--database", database, "--mechanisms", "alternating_offers"
    with Server(tmp_path / "arena", *flags) as one, Server(tmp_path / "arena", *flags) as other:
        match = Seated(one, "alternating_offers")
        url = f"{other.url}/matches/{match.id}"
        with watching(other, match.id) as events:
            next(events)
            match.send(0, message="From afar.")
            assert moves_in(next(events))[0]["said"] == "From afar."
            assert "From afar." in other.http.get(url).text
            match.send(1, {"type": "accept", "offer": 1})
            assert list(events)[-1]["status"] == "finished"
        assert "Transcript verified" in other.http.get(url).text
        assert len(other.http.get(f"{url}/replay.json").json()["steps"]) == 3


@pytest.fixture
async def impatient(data, monkeypatch):
    """A server in this process, with room for one spectator and small buffers."""
    monkeypatch.setattr(broadcast, "STALLED_AFTER_S", 0.3)
    monkeypatch.setattr(broadcast, "MOST_SPECTATORS", 1)
    with Store(DataFolder(data)) as store, listener.Listening("127.0.0.1", 0) as listening:
        listening.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        operations = Operations(store, ["alternating_offers"])
        app, manager = create_app(operations, listening.urls), operations.service.manager
        server = listener.Server(app, listening, on_stopping=manager.release_waiters)
        serving, client = asyncio.create_task(server.run_until_stopped()), Server(data)
        client.url, client.address = listening.url, listening.socket.getsockname()
        with client.http:
            yield client
        server.should_exit = True
        await serving


def has_room(server, match):
    with server.http.stream("GET", f"{match.url}/events") as response:
        return response.status_code == 200


def stall(server):
    match = Seated(server, "alternating_offers", rounds=200)
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.settimeout(20)
        stalled.connect(server.address)
        stalled.sendall(
            f"GET /matches/{match.id}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        )
        assert stalled.recv(12) == b"HTTP/1.1 200"
        assert not has_room(server, match)
        for move in range(399):
            match.send(move % 2, message=f"{move:>2000}")
            if has_room(server, match):
                break
        assert 20 < move < 398
        heard = b"".join(iter(lambda: stalled.recv(2**16), b""))
    assert f' {move}"'.encode() not in heard
    assert server.result(match.id)["status"] == "running"


@pytest.mark.anyio
async def test_a_stalled_spectator_is_dropped_and_holds_up_no_move(impatient):
    await asyncio.to_thread(stall, impatient)


def hear_a_quiet_match(server):
    match = Seated(server, "alternating_offers")
    for _ in range(2):
        with server.http.stream("GET", f"{match.url}/events") as response:
            lines = filter(None, response.iter_lines())
            assert [line.partition(":")[0] for line in islice(lines, 4)] == ["id", "data", "", ""]
        time.sleep(0.5)  # with nobody watching, the timer stops


@pytest.mark.anyio
async def test_a_quiet_stream_is_kept_alive(impatient, monkeypatch):
    monkeypatch.setattr(broadcast, "_KEEP_ALIVE_S", 0.1)
    await asyncio.to_thread(hear_a_quiet_match, impatient)
