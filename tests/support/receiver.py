"""A webhook's receiver on loopback."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self.server.status
        self.server.got.append((dict(self.headers), body))
        if status is None:
            self.server.is_closing.wait(60)
        else:
            self.send_response(status)
            self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """Keeps each request's headers and body, and answers `status`, or never if that is None."""

    request_queue_size = 64

    def __init__(self, status):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.got, self.is_closing = status, [], Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_):
        self.is_closing.set()
        self.shutdown()
        self.server_close()
