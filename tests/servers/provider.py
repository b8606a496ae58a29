"""What the stand-ins for business systems share: a record of requests, and faults to play."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.servers.loopback import Handler, Loopback


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    raw: bytes

    @property
    def json(self):
        return json.loads(self.raw)

    @property
    def form(self):
        return dict(parse_qsl(self.raw.decode()))


@dataclass
class Reply(Exception):
    """An HTTP response, which a stand-in may return or raise."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Provider(Loopback):
    """Base of the stand-ins. A subclass checks signatures and fields in `answer`, and words its failures."""

    def __init__(self):
        super().__init__(_Handler)
        self.requests, self.lock = [], threading.Lock()
        self.faults = {"read": deque(), "write": deque(), "token": deque()}

    def answer(self, request):
        raise NotImplementedError

    def sort(self, request):
        """Classifies a request as "read", "write" or "token"."""
        raise NotImplementedError

    def throttled(self):
        raise NotImplementedError

    def error_in_200(self):
        """A refusal in a successful status. A system that has none sends a 200 that lacks the evidence."""
        return Reply({})

    def server_error(self):
        return Reply(b"<h1>Bad gateway</h1>", 502)

    def expire_tokens(self):
        """Access tokens that were issued so far stop working."""
        raise NotImplementedError

    def play(self, sort, *faults):
        """Queues faults for requests of that sort: a `Reply`, a method's name, "lost" or "unanswered".

        A lost request hangs without effect. An unanswered one takes effect, and then hangs.
        """
        self.faults[sort].extend(faults)

    def seen(self, sort):
        return [request for request in self.requests if self.sort(request) == sort]

    def reply_to(self, request):
        with self.lock:
            self.requests.append(request)
            faults = self.faults[self.sort(request)]
            fault = faults.popleft() if faults else None
            if fault not in (None, "lost", "unanswered"):
                return fault if isinstance(fault, Reply) else getattr(self, fault)()
            try:
                reply = None if fault == "lost" else self.answer(request)
            except Reply as refusal:
                reply = refusal
        return None if fault else reply


class _Handler(Handler):
    def respond(self):
        url, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        reply = self.server.reply_to(Request(self.command, url.path, query, self.headers, raw))
        if reply is None:
            self.server.closing.wait()
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond
