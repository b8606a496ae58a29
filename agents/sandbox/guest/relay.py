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
from concurrent.futures import TimeoutError as Late
from contextlib import suppress
from typing import Any, BinaryIO

SOCKET = "/tmp/relay"
MAX_LINE = 4 * 2**20
KEPT_ERRORS = 32 * 2**10
INITIALIZED = "notifications/initialized"


def launch(command: list[str], environment: dict[str, str], folder: str, fingerprint: str) -> dict[str, str]:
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
        self.lock, self.writing = threading.Lock(), threading.Lock()
        self.ids = itertools.count(1)
        self.waiting: dict[int, Future[Any]] = {}
        self.handshake: Future[Any] | None = None
        self.is_initialized = False
        self.fault, self.errors = "", b""
        self.listening = threading.Thread(target=self.keep_errors)

    def serve(self, listener: socket.socket) -> None:
        self.listening.start()
        threading.Thread(target=self.read).start()
        while True:
            threading.Thread(target=self.attend, args=[listener.accept()[0]]).start()

    def attend(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            reply = self.answer(*json.loads(connection.makefile("rb").readline()))
            connection.sendall(json.dumps(reply).encode() + b"\n")

    def answer(self, message: dict[str, Any], timeout: float) -> dict[str, Any]:
        if not message:
            return {"fingerprint": None if self.fault else self.fingerprint}
        if "id" not in message:  # Any other notification is about an id that the server does not know.
            with self.lock:
                if message["method"] == INITIALIZED and not self.is_initialized:
                    self.is_initialized = True
                    self.write(message)
            return {}
        number, outcome = self.ask(message)
        try:
            reply = outcome.result(timeout)
        except Late:
            if outcome is not self.handshake:
                self.waiting.pop(number, None)
                self.write(
                    {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
                )
            return {"fault": "The server did not answer in time."}
        if reply is None:
            return {"fault": self.fault, "last_words": self.errors.decode(errors="replace")}
        return {"message": {**reply, "id": message["id"]}}

    def ask(self, message: dict[str, Any]) -> tuple[int, Future[Any]]:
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
        with self.writing, suppress(OSError):  # It has ended, which `read` reports.
            self.stdin.write(json.dumps(message).encode() + b"\n")
            self.stdin.flush()

    def read(self) -> None:
        while 0 < len(line := self.stdout.readline(MAX_LINE)) < MAX_LINE:
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # Many print other things too.
                self.take(json.loads(line))
        self.listening.join(0.5)
        with self.lock:
            self.fault = (
                f"The server's answer is over {MAX_LINE >> 20} MB." if line else "The server has ended."
            )
            while self.waiting:
                self.waiting.popitem()[1].set_result(None)

    def take(self, message: dict[str, Any]) -> None:
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if "method" not in message:
            self.waiting.pop(message["id"]).set_result(message)
        elif message["method"] == "ping":
            self.write({**reply, "result": {}})
        else:
            self.write({**reply, "error": {"code": -32601, "message": "This client takes no requests"}})

    def keep_errors(self) -> None:
        while chunk := os.read(self.stderr.fileno(), KEPT_ERRORS):
            self.errors = (self.errors + chunk)[-KEPT_ERRORS:]
