"""What a hundred spectators add to the server's CPU time for a move."""

import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measuring import Figure, cpu_seconds_of
from tests.support.processes import Server
from tests.support.watching import Seated

_SPECTATORS, _IDLE_S = 100, 5
_PACES = (("at full speed", 0, 300), ("4 a second", 0.25, 40), ("one in 2.5 s", 2.5, 24))
"""Each pause between moves, and how many are timed. At the last, every move is its own update."""


def _read_until(spectator: socket.socket, words: bytes) -> None:
    heard = b""
    while words not in heard:
        chunk = spectator.recv(2**20)
        assert chunk, "a spectator was dropped"
        heard = heard[-len(words) :] + chunk


def _idle_load(server: Server) -> float:
    start = cpu_seconds_of(server.process.pid)
    time.sleep(_IDLE_S)
    return (cpu_seconds_of(server.process.pid) - start) / _IDLE_S


def _cost_of_a_move(server: Server, spectators: int, pause_s: float, moves: int) -> float:
    """A seat asks for its turn and sends an offer with a message, which every spectator gets.

    What the server spends when idle is taken off, or it would hide the cost of slow play.
    """
    match = Seated(server, "alternating_offers", rounds=moves, timeout_s=600)
    idle_load = _idle_load(server)
    with ExitStack() as stack:
        crowd = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            for _ in range(spectators)
        ]
        for each in crowd:
            each.sendall(
                f"GET /matches/{match.id}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            )
            _read_until(each, b"data:")
        start, began = cpu_seconds_of(server.process.pid), time.monotonic()
        for move in range(moves):
            time.sleep(pause_s)
            match.send(move % 2, message=f"This is offer {move}.")
        for each in crowd:
            _read_until(each, f"offer {moves - 1}.".encode())
        spent = cpu_seconds_of(server.process.pid) - start - idle_load * (time.monotonic() - began)
        return spent / moves * 1e3


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as home, Server(Path(home, "arena")) as server:
        _cost_of_a_move(server, 1, 0, 50)
        for pace, pause_s, moves in _PACES:
            costs = [_cost_of_a_move(server, crowd, pause_s, moves) for crowd in (_SPECTATORS, 0)]
            what = f"a move over MCP, {pace}, with {_SPECTATORS} spectators to none"
            yield Figure(what, costs[0], costs[1], "ms", 2)
