"""The measurements of `benchmarks.turns`."""

import json
import random
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count, cycle
from uuid import uuid4

import openai
import psutil
from django.conf import settings
from django.db import connection

from agents.runtime.agent_settings import Profile, create_agent
from benchmarks.turns_model import REPLY, SLOW_SECONDS
from console import installation, outbound
from console.celery import app
from console.changes import SYSTEM
from console.management.commands.web import IDLE_SECONDS
from console.models import Shop
from knowledge.layouts.entries import Kind
from knowledge.management.commands.knowledge import wait_until_embedded
from knowledge.models import Backlog
from knowledge.search import search
from knowledge.tasks import SWEEP_SECONDS
from tests.stack import KEEPWORD, Stack

SAMPLES = 200
CONVERSATIONS, TURNS_EACH = 32, 10
LONG_MESSAGES = 1000
IMPORTED_ROWS = 10_000
MEMORY_TURNS, MEMORY_READINGS = 10_000, 10
MB = 1e6
WORDS = "bamboo lacquer silk ceramic rattan linen brass woven carved glazed bowl lamp tray vase"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Rig:
    """The demo shop, with an agent on each model. Both have the Customer service preset and the guard on."""

    def __init__(self, stack: Stack, model_host: str) -> None:
        self.stack, self.model_url = stack, f"http://{model_host}/v1"
        self.shop = Shop.objects.get(slug="demo")
        installation.set_private_hosts(SYSTEM, [model_host])
        for name in ("instant", "slow"):
            profile = Profile(name=name, provider="openai", model_name=name, model_url=self.model_url)
            create_agent(SYSTEM, self.shop, name, profile)
        wait_until_embedded(self.shop)
        titles = self.shop.records.filter(kind=Kind.PRODUCT).values_list("title", flat=True)
        self.questions = cycle([f"Do you have the {title}?" for title in titles])
        self.headers = {"Authorization": f"Bearer {stack.operator_key}", "Content-Type": "application/json"}
        self.lines = threading.local()
        print(f"Embedder: {settings.EMBEDDER}")
        for _ in range(10):
            self.turn()

    def turn(self, conversation: str = "", agent: str = "instant") -> None:
        """In a new conversation of a new customer, unless one is named."""
        name, now = conversation or uuid4().hex, time.monotonic()
        if (
            now - getattr(self.lines, "used_at", -IDLE_SECONDS) > IDLE_SECONDS / 2
        ):  # The server closes idle ones.
            self.lines.line = HTTPConnection("127.0.0.1", self.stack.port)
        message = {"conversation": name, "customer": name, "id": uuid4().hex, "text": next(self.questions)}
        self.lines.line.request(
            "POST", f"/api/v1/agents/demo-{agent}/messages", json.dumps(message), self.headers
        )
        answer = json.load(self.lines.line.getresponse())
        self.lines.used_at = time.monotonic()
        searched = [{"tool": "search_knowledge", "status": "succeeded"}]
        assert (answer.get("reply"), answer.get("calls")) == (REPLY, searched), answer

    def close(self) -> None:
        connection.close()
        connection.close_pool()


def floor(rig: Rig) -> None:
    client = openai.OpenAI(base_url=rig.model_url, api_key="none", http_client=outbound.client(trusted=True))
    query = {"type": "object", "properties": {"query": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "search_knowledge", "parameters": query}}]

    def calls() -> None:
        for _ in range(2):
            asked = [{"role": "user", "content": next(rig.questions)}]
            client.chat.completions.create(model="instant", messages=asked, tools=tools)

    def round_trip() -> None:
        app.send_task("celery.accumulate", ignore_result=False).get(timeout=10)

    names = ("two SDK calls", "one search", "an empty Celery round trip")
    turn, *parts = _medians([rig.turn, calls, lambda: search(rig.shop, next(rig.questions)), round_trip])
    print(
        f"\nA turn with one search takes {turn:.1f} ms, {turn / sum(parts):.2f} times its floor (target: 4):"
    )
    print("  " + ", ".join(f"{name} {ms:.1f} ms" for name, ms in zip(names, parts, strict=True)))


def history(rig: Rig) -> None:
    for _ in range(LONG_MESSAGES // 2):
        rig.turn("long")
    long, new = _medians([lambda: rig.turn("long"), rig.turn])
    print(f"\nAfter {LONG_MESSAGES:,} messages a turn takes {long / new:.2f} times a first one (target: 2):")
    print(f"  {long:.1f} ms against {new:.1f} ms")


def load(rig: Rig) -> None:
    print(
        f"\n{CONVERSATIONS} conversations of {TURNS_EACH} turns, at a second a model call, of the ideal rate:"
    )
    print(f"  {_share_of_ideal(rig):.0%} (target: 75%)")
    with subprocess.Popen(_import_command(rig), env=rig.stack.environment, **QUIET) as importing:
        while not rig.shop.sources.filter(name__startswith="large").exists():
            time.sleep(0.05)
        share = _share_of_ideal(rig)
        outlasted = importing.poll() is None or Backlog.objects.filter(finished_with="").exists()
    assert importing.returncode == 0
    wait_until_embedded(rig.shop)
    ended = "" if outlasted else ", which ended first"
    print(f"  {share:.0%} during a {IMPORTED_ROWS:,}-row import{ended} (target: 60%)")


def memory(rig: Rig) -> None:
    time.sleep(3 * SWEEP_SECONDS)  # Until it is idle: the ingest worker keeps its model for a sweep or two.
    print(
        f"\nThe whole stack idles in {_stack_memory(rig):,.0f} MB of proportional set size (target: 1,500)."
    )
    readings, each, numbers = [], MEMORY_TURNS // MEMORY_READINGS, count()
    with ThreadPoolExecutor(4) as customers:
        for _ in range(MEMORY_READINGS):
            names = [f"memory-{next(numbers) % (MEMORY_TURNS // TURNS_EACH)}" for _ in range(each)]
            list(customers.map(rig.turn, names))
            readings.append(_stack_memory(rig))
    print(f"  After each {each:,} turns: {', '.join(f'{reading:,.0f}' for reading in readings)}")
    print(f"  The last is {readings[-1] / readings[0]:.2f} times the first.")


def _medians(contenders: Sequence[Callable[[], object]]) -> list[float]:
    """In milliseconds. They take turns in random order, so that other load on the machine hits all alike."""
    chance, samples = random.Random(0), {contender: [] for contender in contenders}
    for _ in range(SAMPLES):
        for contender in chance.sample(contenders, len(contenders)):
            start = time.perf_counter()
            contender()
            samples[contender].append((time.perf_counter() - start) * 1000)
            time.sleep(0.01)  # So that one's aftermath is not counted against the next.
    return [statistics.median(each) for each in samples.values()]


def _share_of_ideal(rig: Rig) -> float:
    def converse(name: str) -> None:
        for _ in range(TURNS_EACH):
            rig.turn(name, "slow")

    start = time.perf_counter()
    with ThreadPoolExecutor(CONVERSATIONS) as customers:
        list(customers.map(converse, [uuid4().hex for _ in range(CONVERSATIONS)]))
    return TURNS_EACH * 2 * SLOW_SECONDS / (time.perf_counter() - start)


def _import_command(rig: Rig) -> list[str]:
    chance, file = random.Random(0), rig.stack.home.root / "large.csv"

    def words(number: int) -> str:
        return " ".join(chance.sample(WORDS.split(), number))

    rows = (f"L{n},{words(3)} {n},{chance.randrange(5, 500)},{words(12)}" for n in range(IMPORTED_ROWS))
    file.write_text("\n".join(["SKU,Name,Price,Description", *rows]))
    return [*KEEPWORD, "knowledge", "import", str(file), "--shop", "demo"]


def _stack_memory(rig: Rig) -> float:
    top = psutil.Process(rig.stack.process.pid)
    total = 0
    for process in [top, *top.children(recursive=True)]:
        try:
            total += process.memory_full_info().pss
        except psutil.NoSuchProcess:
            continue
    return total / MB
