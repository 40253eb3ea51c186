"""What a hundred spectators add to the server's CPU time for a move."""

import asyncio
import multiprocessing
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from typing import NamedTuple

import httpx

from arena.core.catalog import find_mechanism, mechanism_names
from arena.core.data import Json, JsonObject
from arena.server.app import create_app
from arena.server.listener import Listening, Server
from arena.server.operations import Operations
from arena.store.folder import DataFolder
from arena.store.store import Store
from benchmarks.measuring import Figure

_SPECTATORS, _IDLE_S = 100, 5
_PACES = (("at full speed", 0, 300), ("4 a second", 0.25, 40), ("one in 2.5 s", 2.5, 8))
"""Each pause between moves, and how many are timed. At the last, every move is its own update."""


def _serve(data: str, pipe: Connection) -> None:
    def tell_the_time() -> None:
        while pipe.recv():
            pipe.send(time.process_time())

    threading.Thread(target=tell_the_time, daemon=True).start()
    with Store(DataFolder(data)) as store, Listening("127.0.0.1", 0) as listening:
        operations = Operations(store, list(map(find_mechanism, mechanism_names())))
        app, hall = create_app(operations, listening.urls), operations.service.hall
        server = Server(app, listening, lambda: pipe.send(listening.url), hall.release_waiters)
        asyncio.run(server.run_until_stopped())


class Arena(NamedTuple):
    url: str
    pipe: Connection
    http: httpx.Client

    def cpu_seconds(self) -> float:
        self.pipe.send(True)
        return float(self.pipe.recv())

    def call(self, tool: str, **arguments: Json) -> JsonObject:
        params = {"name": tool, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        answer: JsonObject = self.http.post(f"{self.url}/mcp", json=body).json()["result"]
        assert not answer.get("isError"), answer
        return dict(answer["structuredContent"])


@contextmanager
def serving(data: str) -> Iterator[Arena]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(data, theirs))
    process.start()
    try:
        with httpx.Client(headers={"Accept": "application/json, text/event-stream"}) as http:
            yield Arena(ours.recv(), ours, http)
    finally:
        process.terminate()
        process.join()


def _read_until(spectator: socket.socket, words: bytes) -> None:
    heard = b""
    while words not in heard:
        chunk = spectator.recv(2**20)
        assert chunk, "a spectator was dropped"
        heard = heard[-len(words) :] + chunk


def _idle_load(arena: Arena) -> float:
    start = arena.cpu_seconds()
    time.sleep(_IDLE_S)
    return (arena.cpu_seconds() - start) / _IDLE_S


def _cost_of_a_move(arena: Arena, spectators: int, pause_s: float, moves: int) -> float:
    """A seat asks for its turn and sends an offer with a message, which every spectator gets.

    What the server spends when idle is taken off, or it would hide the cost of slow play.
    """
    match = arena.call("open_alternating_offers", seats=["open"] * 2, rounds=moves, timeout_s=600)[
        "match_id"
    ]
    tokens = [arena.call("join_match", match_id=match)["seat_token"] for _ in range(2)]
    address, idle_load = httpx.URL(arena.url), _idle_load(arena)
    with ExitStack() as stack:
        crowd = [
            stack.enter_context(socket.create_connection((address.host, address.port or 0), 30))
            for _ in range(spectators)
        ]
        for each in crowd:
            each.sendall(
                f"GET /matches/{match}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            )
            _read_until(each, b"data:")
        start, began = arena.cpu_seconds(), time.monotonic()
        for move in range(moves):
            time.sleep(pause_s)
            token = tokens[move % 2]
            turn = arena.call("wait_for_turn", seat_token=token)
            action = {**turn["example_action"], "message": f"This is offer {move}."}
            arena.call("submit_move", seat_token=token, turn=turn["turn"], action=action)
        for each in crowd:
            _read_until(each, f"offer {moves - 1}.".encode())
        spent = arena.cpu_seconds() - start - idle_load * (time.monotonic() - began)
        return spent / moves * 1e3


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as data, serving(data) as arena:
        _cost_of_a_move(arena, 1, 0, 50)
        for pace, pause_s, moves in _PACES:
            costs = [_cost_of_a_move(arena, crowd, pause_s, moves) for crowd in (_SPECTATORS, 0)]
            what = f"a move over MCP, {pace}, with {_SPECTATORS} spectators to none"
            yield Figure(what, costs[0], costs[1], "ms", 2)
