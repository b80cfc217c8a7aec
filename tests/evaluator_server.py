"""A System One server on loopback that answers as a test tells it to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUESTIONS = ("task_success", "reusable_correction", "evidence_supported")


def answers(*values):
    nouls = {name: {"type": "noul", "noul": value} for name, value in zip(QUESTIONS, values, strict=False)}
    return {"model": "jev-1.14.0", "answers": nouls, "usage": {"input_tokens": 1000, "output_tokens": 9}}


class Server(ThreadingHTTPServer):
    """Set `reply` to a function from the request's body to a body, or to (status, body[, headers])."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1/systemone"
        self.requests = []
        self.reply = lambda body: answers(0.9, 0.8, 0.7)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self)
        reply = self.server.reply(self.body)
        status, body, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(data)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
