"""The model, the store, the bank and the messaging services, which misbehave as the seed says."""

import json
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from random import Random

import httpx2

from tests.chaos.cluster import MODEL_TIMEOUT
from tests.chaos.customers import PATIENCE_SECONDS, started
from tests.servers.haravan import Haravan
from tests.servers.messaging import LOSE_ANSWER, LOSE_REQUEST, THROTTLE
from tests.servers.models import ModelServer, Raw, Say, call
from tests.servers.payments import SePay

MOODS = {"well": 86, "error": 7, "hang": 1, "lie": 3, "stutter": 3}  # Of each hundred requests.
ADDRESS = "12 Le Loi, District 1, Ho Chi Minh City"
ASKED_TO_PAY = re.compile(r"Order (\d+) is placed.*\nPay ([\d.]+) ₫.*\n.*with the note (\w+)")
HOPELESS = 0.01  # The share of messages for which the model fails every time.
# Each eight writes are these and one that hangs, with or without effect.
WRITES = (*[None] * 5, "server_error", "done_but_error")
SEND_SECONDS = 0.3  # Between taking a message and saying so, in which a kill leaves it in doubt.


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
        return call("create_order", items=items, name=ref, phone="0912345678", address=ADDRESS)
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


def messaging(server, seed, messages):
    """Makes a messaging service that is slow to answer a send, and fails one in five."""

    class Slow(_Crowded, server):
        def accept(self, sent, request):
            message_id = super().accept(sent, request)
            time.sleep(SEND_SECONDS)
            return message_id

    # A lost request would have a service with echoes wait for one, which doubles a short run's time.
    faults = [*[None] * 12, LOSE_ANSWER, LOSE_ANSWER if server.has_own_app else LOSE_REQUEST, THROTTLE]
    service, random = Slow(), Random(f"{seed} {server.kind}")
    service.faults = [each for _ in range(messages) for each in random.sample(faults, len(faults))]
    return service


class Bank(_Crowded, SePay):
    """Pays each order that a customer is asked to, whole or in halves, and sends every notice three times."""

    def __init__(self, seed):
        super().__init__()
        self._seed, self.notice_url = seed, None
        self.transfers = []  # The bank's reference, the order's number and the amount.
        self.notices = Counter()  # By what became of each attempt.

    def pay_as_told(self, told):
        for number, total, note in ASKED_TO_PAY.findall(told):
            parts = Random(f"{self._seed} {number}").choice([1, 2])
            amount, bodies = int(total.replace(".", "")) // parts, []
            with self.lock:
                for _ in range(0 if any(each[1] == number for each in self.transfers) else parts):
                    bodies.append(self.pay(note, amount).body)
                    self.transfers.append((self.transactions[-1]["referenceCode"], number, amount))
            for thread in [started(self._notify, body) for body in bodies * 3]:
                thread.join()

    def _notify(self, body):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            status, headers = "no connection", self.signed(body).headers
            with suppress(httpx2.HTTPError):
                answer = httpx2.post(
                    self.notice_url, content=body, headers=headers, timeout=30, trust_env=False
                )
                status = answer.status_code
            self.notices[status] += 1
            if status == 200:
                return
            time.sleep(0.5)
