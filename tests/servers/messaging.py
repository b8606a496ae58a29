"""What the stand-ins for messaging services share, and what the channels' contract test asks of each."""

import json
import time
from dataclasses import dataclass, field
from email import message_from_bytes
from io import BytesIO
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

from tests.servers.loopback import Handler, Loopback

LOSE_ANSWER, LOSE_REQUEST, THROTTLE, BLOCK = "lose the answer", "lose the request", "throttle", "block"


def photograph():
    Image.new("RGB", (64, 48), "teal").save(saved := BytesIO(), "JPEG")
    return saved.getvalue()


@dataclass
class Sent:
    """A message as the customer's phone shows it."""

    customer: str
    text: str = ""
    buttons: dict = field(default_factory=dict)  # Payloads by label.
    pictures: list = field(default_factory=list)  # URLs, or uploaded bytes.
    links: list = field(default_factory=list)
    id: str = ""


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    fields: dict  # Of a JSON, form or multipart body. A file's value is bytes.


class Refused(Exception):
    """Raised with a status and a JSON body."""


class Hangup(Exception):
    pass


class MessagingService(Loopback):
    """A service with one account. `deliver(body, headers)` posts a webhook, and returns the status."""

    kind = setting = ""
    form = {}  # What an operator enters on the setup page.
    wrong_form = {}  # The same with a token that the service refuses.
    has_own_app = False  # Whether the owner can reply from it.
    ANN, BOB = "1001", "1002"

    def __init__(self):
        super().__init__(_Handler)
        self.sent, self.faults, self.wrote_at, self.reports = [], [], {}, []
        self.deliver, self.ids = None, count(1)

    def answer(self, request):
        """Returns a JSON value or bytes, or raises `Refused`. A send goes through `accept`."""
        raise NotImplementedError

    def refusal(self, fault):
        """Returns the service's own `Refused` for THROTTLE or BLOCK."""
        raise NotImplementedError

    def message(self, customer, text, at):
        """Returns the webhook for a text. `attachment` ("photo", "voice" or "sticker"), `press` and, with
        `has_own_app`, `owners_reply` take the same arguments."""
        raise NotImplementedError

    def signed(self, payload):
        """Returns a webhook's bytes and headers."""
        raise NotImplementedError

    def reports_of(self, sent, request):
        """Returns the webhooks, such as an echo, that follow a message that was accepted."""
        return []

    def authorize(self, browser, page):
        """Does what else the setup page asks of the operator, whose test client is given."""

    def revoke(self):
        """Ends whatever `authorize` was granted."""

    def accept(self, sent, request):
        fault = self.faults.pop(0) if self.faults else None
        if fault == LOSE_REQUEST:
            raise Hangup
        if fault in (THROTTLE, BLOCK):
            raise self.refusal(fault)
        sent.id = sent.id or str(next(self.ids))
        self.reports += self.reports_of(sent, request)
        self.sent.append(sent)
        if fault == LOSE_ANSWER:
            raise Hangup
        return sent.id

    def happen(self, build, customer, content, ago=0):
        """Delivers what `build` makes, as of `ago` seconds back, and returns the payload."""
        at = time.time() - ago
        if build.__name__ != "owners_reply":
            self.wrote_at[customer] = max(at, self.wrote_at.get(customer, 0))
        payload = build(customer, content, at)
        assert self.post(payload) == 200
        return payload

    def post(self, payload):
        return self.deliver(*self.signed(payload))

    def flush(self):
        while self.reports:
            assert self.post(self.reports.pop(0)) == 200

    def to(self, customer):
        return [each for each in self.sent if each.customer == customer]


class _Handler(Handler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command, url.path, dict(parse_qsl(url.query)), self.headers, self._fields(body)
        )
        try:
            status, answer = 200, self.server.answer(request)
        except Refused as refused:
            status, answer = refused.args
        except Hangup:
            return
        data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def _fields(self, body):
        kind = self.headers.get("Content-Type", "")
        if kind.startswith("multipart/"):
            parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
            data = ((each, each.get_payload(decode=True)) for each in parts)
            return {
                each.get_param("name", header="Content-Disposition"): raw
                if each.get_filename()
                else raw.decode()
                for each, raw in data
            }
        return json.loads(body) if kind.startswith("application/json") else dict(parse_qsl(body.decode()))
