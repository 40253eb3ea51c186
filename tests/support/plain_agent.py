"""A2A agents that know nothing of the arena, as plain HTTP on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def turn_in(message):
    (text,) = [part["text"] for part in message["parts"] if "text" in part]
    (block,) = re.findall(r"```json\n(.*?)\n```", text, re.DOTALL)
    return json.loads(block)


def says(text):
    return {"message": {"messageId": "1", "role": "ROLE_AGENT", "parts": [{"text": text}]}}


def echoes(message):
    action = json.dumps(turn_in(message)["example_action"])
    return says(f"Happy to help! Here is my move:\n```json\n{action}\n```\nGood luck.")


class PlainAgent(ThreadingHTTPServer):
    """`answer` gives a JSON-RPC result for a message, or an iterable of raw bytes."""

    request_queue_size = 64

    def __init__(self, answer=echoes, advertised=None, token=None, on_get_task=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.token, self.on_get_task = answer, token, on_get_task
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.advertised = advertised or self.url
        self.messages, self.connections = [], 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # the arena hangs up on some of these on purpose


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections += 1

    def reply(self, body, status=200):
        is_json = isinstance(body, dict)
        chunks = [json.dumps(body).encode()] if is_json else body
        self.send_response(status)
        self.send_header(
            *(("Content-Length", len(chunks[0])) if is_json else ("Connection", "close"))
        )
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    def do_GET(self):
        interface = {
            "url": self.server.advertised,
            "protocolBinding": "JSONRPC",
            "protocolVersion": "1.0",
        }
        self.reply({"name": "plain", "supportedInterfaces": [interface]})

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if server.token and self.headers["Authorization"] != f"Bearer {server.token}":
            return self.reply({}, 401)
        if request["method"] == "GetTask":
            result = server.on_get_task()
        else:
            server.messages.append(request["params"]["message"])
            result = server.answer(request["params"]["message"])
        is_result = isinstance(result, dict)
        return self.reply(
            {"jsonrpc": "2.0", "id": request["id"], "result": result} if is_result else result
        )

    def log_message(self, *_):
        pass
