"""The `arena` command and its server, run as a user runs them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Timer

import httpx

from tests.support.forked import Forked

ARENA = [sys.executable, "-m", "arena"]
_PATIENCE_S = 120


def _can_fork():
    """A fork would not see plugins that a test has put on the path."""
    return "PYTHONPATH" not in os.environ


def _run_forked(arguments, cwd=None):
    with tempfile.NamedTemporaryFile() as log:
        process = Forked(arguments, log.name, cwd)
        watchdog = Timer(_PATIENCE_S, process.kill)
        watchdog.start()
        printed, _ = process.communicate()
        watchdog.cancel()
        complaints = Path(log.name).read_text(encoding="utf-8")
    return subprocess.CompletedProcess(arguments, process.returncode, printed.decode(), complaints)


def run(*arguments, exits=0, command=ARENA, **options):
    if command is ARENA and options.keys() <= {"cwd"} and _can_fork():
        done = _run_forked(arguments, **options)
    else:
        words = [*command, *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=_PATIENCE_S, **options)
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


class ToolError(Exception):
    pass


class Server:
    command = "serve"
    is_forked = False
    """The tests fork. Benchmarks must not, since they measure a server's memory."""

    def __init__(self, data, *flags):
        self.data, self.flags, self.port = data, flags, 0
        self.key = data / "arena.pub"
        self.log = data.parent / f"{data.name}.log"
        self.http = httpx.Client(timeout=40)

    def start(self):
        arguments = [self.command, "--json", "--port", self.port, "--data", self.data, *self.flags]
        if self.is_forked and _can_fork():
            self.process = Forked(arguments, self.log)
        else:
            with self.log.open("a") as log:
                words = [*ARENA, *map(str, arguments)]
                self.process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=log)
        self._note(self.process.stdout.readline())

    def _note(self, announcement):
        assert announcement, self.log.read_text()
        self.url = json.loads(announcement)["url"]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()

    def post(self, path, **options):
        headers = {"Accept": "application/json, text/event-stream", **options.pop("headers", {})}
        headers.setdefault("Content-Type", "application/json")
        return self.http.post(self.url + path, headers=headers, **options)

    def call(self, tool, token=None, **arguments):
        """An MCP tool, by plain HTTP."""
        params = {"name": tool, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        result = self.post("/mcp", json=body, headers=headers).json()["result"]
        if result.get("isError"):
            raise ToolError(result["content"][0]["text"])
        return result["structuredContent"]

    def open(self, mechanism, seats, **arguments):
        return self.call(f"open_{mechanism}", seats=seats, **arguments)["match_id"]

    def join(self, match_id, **arguments):
        return self.call("join_match", match_id=match_id, **arguments)["seat_token"]

    def turn(self, token, timeout_s=20):
        return self.call("wait_for_turn", seat_token=token, timeout_s=timeout_s)

    def move(self, token, turn, action):
        return self.call("submit_move", seat_token=token, turn=turn, action=action)

    def result(self, match_id, token=None):
        return self.call("get_result", match_id=match_id, seat_token=token, transcript=True)


class Host(Server):
    command = "host"
