"""Customers who write through the HTTP API, and send a message again until they have its reply."""

import json
import re
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from random import Random
from urllib.parse import urlsplit

from tests.chaos.shop import SHOP

AT_ONCE = 32
PATIENCE_SECONDS = 300
REPEATS = 0.1  # The share of messages that are sent again after their reply, as if that had been lost.
# With how often each is followed. Messages joined by + are sent without waiting for one another.
SCRIPTS = {
    "ask ask": 2,
    "buy yes": 4,
    "ask buy yes cancel yes": 3,
    "buy yes cancel no": 1,
    "buy no yes": 1,
    "buy yes+yes+ask": 2,
    "ask+ask+buy+ask": 1,
    "buy+yes ask": 1,
}
PRODUCTS = {"builtin": "Lotus Tea", "haravan": "record:1"}


@dataclass
class Message:
    id: str
    conversation: str
    agent: str
    kind: str
    text: str = ""
    is_repeated: bool = False
    sent_at: float | None = None
    answered_at: float | None = None
    replies: list = field(default_factory=list)  # Each one that the API gave.


def plan(seed, total):
    """Conversations, each a list of the groups of messages that are sent together."""
    random, ids, conversations = Random(f"{seed} customers"), count(), []
    while total:
        name, agent = f"c{len(conversations)}", random.choice([*PRODUCTS])
        script = random.choices([*SCRIPTS], [*SCRIPTS.values()])[0]
        conversations.append([])
        for group in script.split():
            kinds = group.split("+")[:total]
            total -= len(kinds)
            conversations[-1].append(
                [
                    Message(f"m{next(ids)}", name, agent, kind, is_repeated=random.random() < REPEATS)
                    for kind in kinds
                ]
            )
    return conversations


class Customers:
    def __init__(self, url, key, bank):
        self._bank = bank
        self._host, self._key = urlsplit(url).netloc, key
        self.sent, self.setbacks, self._threads = [], Counter(), []

    @property
    def are_done(self):
        return not any(thread.is_alive() for thread in self._threads)

    def begin(self, conversations, at_once=AT_ONCE):
        waiting = iter(conversations)
        self._threads += [started(self._take_from, waiting) for _ in range(at_once)]

    def _take_from(self, waiting):
        for conversation in waiting:
            number = None
            for group in conversation:
                sending = []
                for message in group:
                    _word(message, number)
                    sending.append(started(self._send, message))
                    time.sleep(0.03)
                for thread in sending:
                    thread.join()
                told = " ".join(reply for message in group for reply in message.replies)
                number = next(iter(re.findall(r"Order (\d+) is placed", told)), number)
                self._bank.pay_as_told(told)

    def _send(self, message):
        message.sent_at = time.monotonic()
        self.sent.append(message)
        for _ in range(1 + message.is_repeated):
            if (reply := self._reply_to(message)) is None:
                return
            message.answered_at = message.answered_at or time.monotonic()
            message.replies.append(reply)

    def _reply_to(self, message):
        name, polled = message.conversation, None
        body = json.dumps({"conversation": name, "customer": name, "id": message.id, "text": message.text})
        sending = ("POST", f"/api/v1/agents/{SHOP}-{message.agent}/messages", body)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            status, answer = self._request(*polled or sending)
            if status == 200:
                return json.loads(answer)["reply"]
            self.setbacks[status] += 1
            if status == 202:
                polled = ("GET", urlsplit(json.loads(answer)["url"]).path, None)
            time.sleep(0.5)
        return None

    def _request(self, method, path, body):
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        try:
            with closing(HTTPConnection(self._host, timeout=90)) as connection:
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                return response.status, response.read()
        except (OSError, HTTPException):
            return "no connection", b""


def _word(message, number):
    """Words a message. A customer who was told of no order asks a question instead of cancelling."""
    if message.kind == "cancel" and number is None:
        message.kind = "ask"
    message.text = {
        "ask": f"Which teas do you have? (ref {message.id})",
        "buy": f"I want to buy 2 of {PRODUCTS[message.agent]} (ref {message.id})",
        "cancel": f"Please cancel order {number} (ref {message.id})",
    }.get(message.kind, message.kind)


def started(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
