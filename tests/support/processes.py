"""The `arena` command and its server, run as a user runs them."""

import json
import subprocess
import sys

import httpx

ARENA = [sys.executable, "-m", "arena"]
# The command sets this before it loads the A2A SDK, and so must whatever stands in for it.
UNTRACED = {"OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false"}


def run(*arguments, exits=0, command=ARENA, **options):
    done = subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == exits, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


class ToolError(Exception):
    pass


class Server:
    command = "serve"

    def __init__(self, data, *flags):
        self.data, self.flags, self.port = data, flags, 0
        self.key = data / "arena.pub"
        self.log = data.parent / f"{data.name}.log"
        self.http = httpx.Client(timeout=40)

    def start(self):
        command = [
            *ARENA,
            self.command,
            "--json",
            "--port",
            self.port,
            "--data",
            self.data,
            *self.flags,
        ]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(map(str, command), stdout=subprocess.PIPE, stderr=log)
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
        return self.call("get_result", match_id=match_id, seat_token=token)


class Host(Server):
    command = "host"
