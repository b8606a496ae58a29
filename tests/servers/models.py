"""A scripted language model on loopback, in OpenAI's and Anthropic's wire formats."""

import json
from base64 import b64decode
from dataclasses import dataclass, field

from tests.servers.loopback import Handler, Loopback


@dataclass
class Say:
    """`calls` are (name, arguments); arguments given as text are sent as they are."""

    text: str = ""
    calls: list = field(default_factory=list)
    cut_off: bool = False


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
    def pictures(self):
        """Each as (media type, bytes)."""
        return list(_pictures(self.body["messages"]))


def _pictures(parts):
    for part in parts if isinstance(parts, list) else ():
        if part.get("type") == "image":
            yield part["source"]["media_type"], b64decode(part["source"]["data"])
        elif part.get("type") == "image_url":
            kind, data = part["image_url"]["url"].removeprefix("data:").split(";base64,")
            yield kind, b64decode(data)
        yield from _pictures(part.get("content"))


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


class ModelServer(Loopback):
    """Plays `script` in order, then says "I see.". An entry may be a function of the request."""

    def __init__(self):
        super().__init__(_Handler)
        self.script, self.requests = [], []
        self.url += "/v1"


class _Handler(Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        check, write = FORMATS[self.path]
        if fault := check(body["messages"]):
            return self._send(Raw(400, json.dumps({"error": {"message": fault}})))
        entry = self.server.script.pop(0) if self.server.script else Say("I see.")
        if entry is Hang:
            return self.server.closing.wait(120)
        entry = entry(request) if callable(entry) else entry
        return self._send(entry if isinstance(entry, Raw) else Raw(200, json.dumps(write(entry))))

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw.body.encode())


def _pairing_fault(asked, answered):
    if len(set(asked)) < len(asked) or not all(asked):
        return "call ids must be unique"
    return None if asked == answered else "every call needs its result"


def _check_openai(messages):
    calls = [each for message in messages for each in message.get("tool_calls", [])]
    if not all(isinstance(json.loads(each["function"]["arguments"]), dict) for each in calls):
        return "arguments must be an object"
    answered = [message["tool_call_id"] for message in messages if message["role"] == "tool"]
    return _pairing_fault([each["id"] for each in calls], answered)


def _check_anthropic(messages):
    if [message["role"] for message in messages] != ["user", "assistant"] * (len(messages) // 2) + ["user"]:
        return "roles must alternate"
    blocks = [block for message in messages for block in message["content"]]
    if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
        return "text must not be empty"
    asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return _pairing_fault(asked, [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"])


# Like some small servers, these give every call the same id.


def _write_openai(say):
    calls = [
        {
            "id": "call_1",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in say.calls
    ]
    message = {"role": "assistant", "content": say.text or None, "tool_calls": calls or None}
    reason = "length" if say.cut_off else "tool_calls" if calls else "stop"
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 7},
    }


def _write_anthropic(say):
    blocks = [{"type": "text", "text": say.text}] if say.text else []
    blocks += [
        {"type": "tool_use", "id": "toolu_1", "name": name, "input": given} for name, given in say.calls
    ]
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 7},
    }


FORMATS = {
    "/v1/chat/completions": (_check_openai, _write_openai),
    "/v1/messages": (_check_anthropic, _write_anthropic),
}
