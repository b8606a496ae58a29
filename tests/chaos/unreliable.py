"""The model and the connected store, misbehaving as the seed says, and keeping their own records."""

import json
import re
import sys
import time
from collections import Counter
from random import Random

from tests.chaos.cluster import MODEL_TIMEOUT
from tests.servers.haravan import Haravan
from tests.servers.models import ModelServer, Raw, Say, call

MOODS = {"well": 86, "error": 7, "hang": 1, "lie": 3, "stutter": 3}  # Of each hundred requests.
HOPELESS = 0.01  # The share of messages for which the model fails every time.
# Each eight writes are these and one that hangs, with or without effect.
WRITES = (*[None] * 5, "server_error", "done_but_error")


class _Crowded:
    request_queue_size = 256

    def handle_error(self, *given):
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):  # Its client was killed.
            super().handle_error(*given)


class Model(_Crowded, ModelServer):
    def __init__(self, seed, messages):
        super().__init__()
        self.script, self._seed, self._asked = [self._answer] * (messages * 20 + 1000), seed, Counter()
        self.moods = Counter()
        self.failures = Counter()  # Its errors and hangs, by message.
        self.heard_at = {}  # By worker.

    def _answer(self, request):
        self.requests.clear()
        self.heard_at[request.headers["authorization"].removeprefix("Bearer ")] = time.monotonic()
        messages = request.body["messages"]
        text = next(each["content"] for each in reversed(messages) if each["role"] == "user")
        if not (marked := re.search(r"\(ref (\w+)\)", text)):
            return Say("Is there anything else that I can help with?")
        ref = marked[1]
        self.moods[mood := self._mood(ref)] += 1
        if mood in ("error", "hang"):
            self.failures[ref] += 1
            self.closing.wait(MODEL_TIMEOUT + 1 if mood == "hang" else 0)
            return Raw(Random(ref).choice([429, 500, 503]))
        if mood == "lie":
            return Say(f"Order 999999 is placed. (ref {ref})")
        if messages[-1]["role"] == "tool":
            found = json.loads(messages[-1]["content"])["status"] == "succeeded"
            return Say(f"{'We have lotus and jasmine tea.' if found else 'That did not work.'} (ref {ref})")
        return Say(calls=_wanted(text, ref).calls * (2 if mood == "stutter" else 1))

    def _mood(self, ref):
        self._asked[ref] += 1
        if Random(f"{self._seed} {ref}").random() < HOPELESS:
            return "error"
        return Random(f"{self._seed} {ref} {self._asked[ref]}").choices([*MOODS], [*MOODS.values()])[0]


def _wanted(text, ref):
    if number := re.search(r"cancel order (\d+)", text):
        return call("cancel_order", number=number[1])
    if product := re.search(r"buy 2 of (.+?) \(", text):
        items = [{"product": product[1], "quantity": 2}]
        return call("create_order", items=items, name=ref, phone="0912345678", address="1 Le Loi")
    return call("search_knowledge", query="tea")


class Store(_Crowded, Haravan):
    """An unreliable store. Like Haravan, it takes the same order as often as it is sent."""

    def __init__(self, seed, messages):
        super().__init__()
        self.orders.clear()
        self.cancellations = Counter()
        random = Random(f"{seed} store")
        for block in range(messages // len(WRITES) + 1):
            faults = [*WRITES, "unanswered" if block % 2 else "lost"]
            self.play("write", *random.sample(faults, len(faults)))

    def answer(self, request):
        reply = super().answer(request)
        if request.path.endswith("/cancel.json"):
            self.cancellations[reply.body["order"]["id"]] += 1
        return reply

    def done_but_error(self):
        self.answer(self.requests[-1])
        return self.server_error()
