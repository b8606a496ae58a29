"""A model on loopback that searches once and then answers. The one named "slow" takes a second a call."""

import json
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SLOW_SECONDS = 1.0
REPLY = "Yes, we have that one. Would you like to know anything else about it?"


@contextmanager
def model_server() -> Iterator[str]:
    """In a process of its own, so that it does not share the measuring one's interpreter lock."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            process.kill()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        last = request["messages"][-1]
        message: dict[str, object] = {"role": "assistant", "content": REPLY}
        if last["role"] == "user":
            search = {"name": "search_knowledge", "arguments": json.dumps({"query": last["content"]})}
            call = {"id": f"call_{time.monotonic_ns()}", "type": "function", "function": search}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        if request["model"] == "slow":
            time.sleep(SLOW_SECONDS)
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 20}})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass
