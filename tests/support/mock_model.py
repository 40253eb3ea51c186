"""A model server on loopback that speaks OpenAI's chat API and says what a test tells it to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG_UP = object()
"""A reply that closes the connection without a word."""


class Response(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(text, finish_reason="stop", usage=True, **message):
    message = {"role": "assistant", "content": text, **message}
    body = {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "mock-2026",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
    }
    counts = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Response(200, {**body, "usage": counts} if usage else body)


def failure(status, message="no", retry_after=None, **error):
    headers = () if retry_after is None else (("Retry-After", str(retry_after)),)
    return Response(status, {"error": {"message": message, **error}}, headers)


def turn_in(request):
    (block,) = re.findall(r"```json\n(.*?)\n```", request["messages"][-1]["content"], re.DOTALL)
    return json.loads(block)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock.requests.append(request)
        mock.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = mock.replies.pop(0) if mock.replies else self.echo_example(request)
        if reply is HANG_UP:
            return
        status, body, headers = completion(reply) if isinstance(reply, str) else reply
        encoded = json.dumps(body).encode()
        self.send_response(status)
        for header in (*headers, ("Content-Type", "application/json")):
            self.send_header(*header)
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def echo_example(self, request):
        return f"My move is {json.dumps(turn_in(request)['example_action'])}, thank you."

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    """It gives `replies` in order, and then the turn's example action inside chatty text."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self.headers = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def spec(self, options=""):
        return f"llm:local:org/mock:7b?base_url={self.url}&{options}"

    @property
    def turns(self):
        return [turn_in(request) for request in self.requests]
