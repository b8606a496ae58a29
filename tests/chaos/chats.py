"""Customers who write in messaging apps, whose services report by webhook until they are answered 200."""

import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from random import Random

import httpx2
import psycopg

from tests.chaos.customers import PATIENCE_SECONDS, started

AT_ONCE = 10
DUPLICATES = 0.2  # The share of webhooks that come twice at once, and again afterwards.
# Messages joined by + are written without waiting for a reply. "confirm" and "refuse" are buttons.
SCRIPTS = {"ask ask": 1, "ask+ask+ask": 1, "buy confirm": 4, "ask buy confirm+confirm": 2, "buy refuse": 1}
LABELS = {"confirm": "Yes", "refuse": "No"}
TEXTS = {"ask": "Which teas do you have? (ref {})", "buy": "Can I buy 2 of Lotus Tea (ref {})?"}
IS_BUSY = """
    SELECT 1 FROM agents_turn t
    JOIN agents_conversation c ON c.id = t.conversation_id
    LEFT JOIN agents_delivery d ON d.turn_id = t.id
    WHERE c.name = %s AND (t.answered_at IS NULL OR d.state = 'waiting')
"""


@dataclass
class Written:
    id: str
    customer: str
    is_confirmed: bool = False  # Whether the customer pressed Confirm under its reply.


def plan(seed, total):
    """Scripts that have about `total` messages and presses."""
    random, scripts = Random(f"{seed} chats"), []
    while total > 0:
        scripts += random.choices([*SCRIPTS], [*SCRIPTS.values()])
        total -= len(re.findall(r"\w+", scripts[-1]))
    return scripts


class Chats:
    def __init__(self, seed, cluster, services, paths):
        self._cluster, self._services, self._random = cluster, services, Random(f"{seed} webhooks")
        self.written, self.presses, self.webhooks = [], Counter(), Counter()
        self._threads, self._ids = [], count()
        for each in services:
            each.deliver = self._delivery_to(cluster.url + paths[each.kind])
            started(self._report, each)

    @property
    def are_done(self):
        return not any(thread.is_alive() for thread in self._threads)

    def begin(self, scripts):
        waiting = enumerate(scripts)
        self._threads = [started(self._take_from, waiting) for _ in range(AT_ONCE)]

    def _take_from(self, waiting):
        for number, script in waiting:
            self._converse(self._services[number % len(self._services)], str(7000 + number), script)

    def _converse(self, service, customer, script):
        def buttons():
            return next((each.buttons for each in service.to(customer) if each.buttons), None)

        for group in script.split():
            for kind in group.split("+"):
                if kind in TEXTS:
                    self.written.append(last := Written(f"w{next(self._ids)}", customer))
                    service.happen(service.message, customer, TEXTS[kind].format(last.id))
                elif buttons():
                    last.is_confirmed = kind == "confirm"
                    self.presses[kind] += 1
                    service.happen(service.press, customer, buttons()[LABELS[kind]])
            self._wait(customer, until=buttons if group == "buy" else lambda: False)

    def _wait(self, customer, until):
        """Waits until Keepword has nothing more to send. Only it knows of a reply that it has given up."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not until():
            time.sleep(0.7)
            with suppress(psycopg.OperationalError), psycopg.connect(self._cluster.database_url) as database:
                if not database.execute(IS_BUSY, [customer]).fetchone():
                    return

    def _report(self, service):
        while not service.closing.wait(0.05):
            while service.reports:
                started(service.post, service.reports.pop(0))

    def _delivery_to(self, url):
        def deliver(body, headers):
            if self._random.random() < DUPLICATES:
                self.webhooks["duplicated"] += 1
                twin = started(self._post, url, body, headers)
                self._post(url, body, headers)
                twin.join()
            return self._post(url, body, headers)

        return deliver

    def _post(self, url, body, headers):
        deadline, status = time.monotonic() + PATIENCE_SECONDS, None
        while status != 200 and time.monotonic() < deadline:
            time.sleep(0.5 if status else 0)
            status = "no connection"
            with suppress(httpx2.HTTPError):
                options = {"headers": headers, "timeout": 5, "trust_env": False}
                status = httpx2.post(url, content=body, **options).status_code
            self.webhooks[status] += 1
        return status
