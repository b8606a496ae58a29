import asyncio
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import pytest

from agents.channels import all_channels, links, runner
from agents.models import Delivery, Link, Turn
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from tests.servers.discord import OWNER, TOKEN, DiscordServer
from tests.stack import eventually

OPEN = {"staff": [OWNER], "users": [], "servers": [], "direct": True, "unmentioned": False}


@contextmanager
def running():
    """Runs `keepword channels` on a thread."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    thread = threading.Thread(target=lambda: _run_on(loop, stop))
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


def _run_on(loop, stop):
    with asyncio.Runner(loop_factory=lambda: loop) as runs:
        runs.run(runner.run(stop))


class Chat:
    """An agent connected to the Discord stand-in. Its turns run in the test's own thread."""

    def __init__(self, server, agent, processes):
        self.server, self.agent, self.processes = server, agent, processes

    def configure(self, token="", **changes):
        return links.save(SYSTEM, self.agent, all_channels()["discord"], OPEN | changes, token)

    def start(self):
        self.processes.enter_context(running())

    def stop(self):
        self.processes.close()
        eventually(lambda: not self.server.sockets, 20)

    def wait_for_condition(self, condition):
        eventually(lambda: links.LinkSummary.of(Link.objects.get()).state.condition == condition, 20)
        eventually(lambda: condition != "connected" or self.server.sockets, 20)

    def connect(self):
        self.configure(TOKEN)
        self.start()
        self.wait_for_condition("connected")

    def receives(self, *message, **more):
        id = self.server.write(*message, **more)["id"]
        return eventually(Turn.objects.filter(external_id=id).first, 20)

    def answers(self, *message, until="sent", **more):
        turn = self.receives(*message, **more)
        answer_waiting(turn.conversation_id)
        return self.wait_for_delivery(turn, until)

    def wait_for_delivery(self, turn, state="sent"):
        return eventually(Delivery.objects.filter(turn=turn, state=state).first, 20).turn


@pytest.fixture
def discord(settings):
    with DiscordServer() as server:
        settings.DISCORD_URL = server.url
        yield server


@pytest.fixture
def chat(transactional_db, discord, agent, monkeypatch):
    monkeypatch.setattr("agents.runtime.inbox.FRAGMENT_PAUSE", timedelta(0))
    monkeypatch.setattr("agents.channels.runner.POLL_SECONDS", 0.05)
    monkeypatch.setattr("agents.channels.sender.POLL_SECONDS", 0.05)
    monkeypatch.setattr("agents.runtime.deliveries.RETRY_DELAYS", [timedelta(0)] * 2)
    with ExitStack() as processes:
        yield Chat(discord, agent, processes)
