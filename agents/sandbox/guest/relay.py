"""Keeps one stdio MCP server running, and lets any worker exchange a message with it.

The server sees a single client: ids are renumbered, and only the first handshake reaches it.
"""

from __future__ import annotations

import itertools
import json
import os
import socket
import subprocess
import threading
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeout
from contextlib import suppress
from typing import Any, BinaryIO

SOCKET = "/tmp/relay"
MAX_LINE = 4 * 2**20
STDERR_BYTES = 32 * 2**10
INITIALIZED = "notifications/initialized"


def launch(command: list[str], environment: dict[str, str], folder: str, fingerprint: str) -> dict[str, str]:
    """Start the server, and fork a relay that outlives this request."""
    listener = socket.create_server(SOCKET, family=socket.AF_UNIX)
    pipe = subprocess.PIPE
    server = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env={**os.environ, **environment}
    )
    if os.fork():
        return {"fingerprint": fingerprint}
    try:
        os.setsid()
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        Relay(server.stdin, server.stdout, server.stderr, fingerprint).serve(listener)  # type: ignore[arg-type]
    finally:
        os._exit(1)


def state() -> Any:
    """Return the fingerprint of the running server, which is None once the server has failed."""
    return send({}, 3)


def send(message: dict[str, Any], timeout: float) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout + 1)
        connection.connect(SOCKET)
        connection.sendall(json.dumps([message, timeout]).encode() + b"\n")
        return json.loads(connection.makefile("rb").readline())


class Relay:
    def __init__(self, stdin: BinaryIO, stdout: BinaryIO, stderr: BinaryIO, fingerprint: str) -> None:
        self.stdin, self.stdout, self.stderr, self.fingerprint = stdin, stdout, stderr, fingerprint
        self.lock, self.write_lock = threading.Lock(), threading.Lock()
        self.ids = itertools.count(1)
        self.waiting: dict[int, Future[Any]] = {}
        self.handshake: Future[Any] | None = None
        self.is_initialized = False
        self.fault, self.errors = "", b""
        self.stderr_thread = threading.Thread(target=self.collect_stderr)

    def serve(self, listener: socket.socket) -> None:
        self.stderr_thread.start()
        threading.Thread(target=self.read).start()
        while True:
            threading.Thread(target=self.handle_connection, args=[listener.accept()[0]]).start()

    def handle_connection(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            reply = self.answer(*json.loads(connection.makefile("rb").readline()))
            connection.sendall(json.dumps(reply).encode() + b"\n")

    def answer(self, message: dict[str, Any], timeout: float) -> dict[str, Any]:
        """Answer a worker's message. An empty one asks for the server's state."""
        if not message:
            return {"fingerprint": None if self.fault else self.fingerprint}
        if "id" not in message:  # Any other notification is about an id that the server does not know.
            with self.lock:
                if message["method"] == INITIALIZED and not self.is_initialized:
                    self.is_initialized = True
                    self.write(message)
            return {}
        number, outcome = self.forward(message)
        try:
            reply = outcome.result(timeout)
        except FutureTimeout:
            if outcome is not self.handshake:
                self.waiting.pop(number, None)
                self.write(
                    {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
                )
            return {"fault": "The server did not answer in time."}
        if reply is None:
            return {"fault": self.fault, "last_words": self.errors.decode(errors="replace")}
        return {"message": {**reply, "id": message["id"]}}

    def forward(self, message: dict[str, Any]) -> tuple[int, Future[Any]]:
        """Send the server a request under a new id. Returns that id and the future reply."""
        outcome: Future[Any] = Future()
        with self.lock:
            number = next(self.ids)
            if self.fault:
                outcome.set_result(None)
                return number, outcome
            if message["method"] == "initialize":
                if self.handshake:
                    return number, self.handshake
                self.handshake = outcome
            self.waiting[number] = outcome
        self.write({**message, "id": number})
        return number, outcome

    def write(self, message: dict[str, Any]) -> None:
        with self.write_lock, suppress(OSError):  # The server has ended, which `read` reports.
            self.stdin.write(json.dumps(message).encode() + b"\n")
            self.stdin.flush()

    def read(self) -> None:
        while 0 < len(line := self.stdout.readline(MAX_LINE)) < MAX_LINE:
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # Servers also print non-JSON.
                self.handle_server_message(json.loads(line))
        self.stderr_thread.join(0.5)
        with self.lock:
            self.fault = (
                f"The server's answer is over {MAX_LINE >> 20} MB." if line else "The server has ended."
            )
            while self.waiting:
                self.waiting.popitem()[1].set_result(None)

    def handle_server_message(self, message: dict[str, Any]) -> None:
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if "method" not in message:
            self.waiting.pop(message["id"]).set_result(message)
        elif message["method"] == "ping":
            self.write({**reply, "result": {}})
        else:
            self.write({**reply, "error": {"code": -32601, "message": "This client takes no requests"}})

    def collect_stderr(self) -> None:
        while chunk := os.read(self.stderr.fileno(), STDERR_BYTES):
            self.errors = (self.errors + chunk)[-STDERR_BYTES:]
