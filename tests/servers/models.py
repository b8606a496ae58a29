"""A scripted language model on loopback, in each provider's wire format."""

import json
import re
from base64 import b64decode, urlsafe_b64decode
from dataclasses import dataclass, field
from uuid import uuid4

from agents.grounding.reading import CONTROLS
from tests.servers import model_vendors as vendors
from tests.servers.loopback import Handler, Loopback


@dataclass
class Say:
    """A scripted answer. `calls` are (name, arguments); arguments given as text are sent as they are."""

    text: str = ""
    calls: list = field(default_factory=list)
    cut_off: bool = False
    filtered: bool = False
    refused: bool = False


@dataclass
class Raw:
    status: int
    body: str = '{"error": {"message": "no"}}'
    headers: dict = field(default_factory=dict)


class Hang:
    """Answers nothing until the server closes."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def question(self):
        """What the guard asks its reader, if this is such a request."""
        asked = (each for each in _texts(self.body) if each.startswith('{"tools": {'))
        return next(map(json.loads, asked), None)

    @property
    def pictures(self):
        """The pictures in the request, each as (media type, bytes)."""
        return list(_pictures(self.body.get("messages") or self.body.get("input") or self.body["contents"]))


def _texts(value):
    if isinstance(value, str):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(each)


def _pictures(parts):
    for part in parts if isinstance(parts, list) else ():
        if part.get("type") == "image":
            yield part["source"]["media_type"], b64decode(part["source"]["data"])
        elif part.get("type") in ("image_url", "input_image"):
            url = part["image_url"]["url"] if part["type"] == "image_url" else part["image_url"]
            kind, data = url.removeprefix("data:").split(";base64,")
            yield kind, b64decode(data)
        elif inline := part.get("inlineData"):
            yield inline.get("mimeType") or inline["mime_type"], urlsafe_b64decode(inline["data"])
        yield from _pictures(part.get("content") or part.get("parts"))


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


def reads(claims=None, asked=()):
    """A reader that finds the guard's added sentence, and `claims`: {words in a sentence: its claim}."""
    known = {control.replace("{}", r"\d{5}"): {"kind": "done"} for control in CONTROLS}
    known |= {re.escape(words): claim for words, claim in (claims or {}).items()}

    def read(request):
        found = [
            {"sentence": int(number), **claim}
            for number, sentence in request.question["draft"].items()
            for pattern, claim in known.items()
            if re.search(pattern, sentence)
        ]
        return Say(json.dumps({"asked": [*asked], "claims": found}))

    return read


class ModelServer(Loopback):
    """Plays `script` in order, then says "I see.". An entry may be a function of the request.

    With a `vendor` it thinks before each call, and refuses what that provider refuses. Without one it is a
    small local server, which gives every call the same id and leaves out what fields it can.
    """

    def __init__(self, vendor=None, key="default-model-key"):
        super().__init__(_Handler)
        self.script, self.requests, self.refusals = [], [], []
        self.reader, self.readings = reads(), []  # The guard's requests bypass `script` and `requests`.
        self.vendor, self.key = vendor, key
        self.thoughts = {}  # By the id of the first call that followed each.
        self.context = 4096  # Ollama's.
        self.url += "/v1"

    def think(self, call_id):
        if self.vendor:
            self.thoughts[call_id] = f"private-thought-{len(self.thoughts)}"
        return self.thoughts.get(call_id)

    def call_ids(self, say):
        return [f"call_{uuid4().hex[:20]}" if self.vendor else "call_1" for _ in say.calls]


class _Handler(Handler):
    def do_GET(self):
        self._answer(Request(self.path, self._headers(), {}), vendors.listing)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, self._headers(), body)
        (self.server.readings if request.question else self.server.requests).append(request)
        self._answer(request, self._play)

    def _answer(self, request, respond):
        try:
            vendors.check_key(self.server, request)
            reply = respond(self.server, request)
        except vendors.Refused as refusal:
            self.server.refusals.append(refusal.message)
            reply = Raw(refusal.status, json.dumps(refusal.body))
        if reply:
            self._send(reply if isinstance(reply, Raw) else Raw(200, json.dumps(reply)))

    def _play(self, server, request):
        check, write = vendors.format_at(request.path)
        check(server, request)
        if request.question:
            entry = server.reader
        else:
            entry = server.script.pop(0) if server.script else Say("I see.")
        if entry is Hang:
            server.closing.wait(120)
            return None
        entry = entry(request) if callable(entry) else entry
        return entry if isinstance(entry, Raw) else write(server, request, entry)

    def _headers(self):
        return {name.lower(): value for name, value in self.headers.items()}

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw.body.encode())
