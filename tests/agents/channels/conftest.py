import asyncio
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from importlib import import_module

import pytest
from django.test import Client

from agents.channels import all_channels, links, runner
from agents.channels.service import ServiceChannel
from agents.models import Agent, Delivery, Link, Turn
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from console.models import Installation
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
        return links.save(SYSTEM, self.agent, all_channels()["discord"], OPEN | changes, secret=token)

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
def quick(transactional_db, monkeypatch):
    monkeypatch.setattr("agents.runtime.inbox.FRAGMENT_PAUSE", timedelta(0))
    monkeypatch.setattr("agents.channels.runner.POLL_SECONDS", 0.05)
    monkeypatch.setattr("agents.channels.sender.POLL_SECONDS", 0.05)
    monkeypatch.setattr("agents.runtime.deliveries.RETRY_DELAYS", [timedelta(0)] * 2)
    monkeypatch.setattr("agents.channels.service.RETRY_SECONDS", (0, 0))


@pytest.fixture
def chat(quick, discord, agent, monkeypatch):
    monkeypatch.setattr("agents.channels.discord.bot.SERVERS_WAIT_SECONDS", 0.2)
    with ExitStack() as processes:
        yield Chat(discord, agent, processes)


class Messaging:
    """An agent on a messaging service's stand-in, set up through its page. Turns run in the test's thread."""

    def __init__(self, server, operator):
        self.server, self.operator, self.channel = server, operator, all_channels()[server.kind]
        self.page = f"/shops/tea-house/agents/support/channels/{server.kind}/"
        server.deliver = self.post

    @property
    def link(self):
        return Link.objects.filter(kind=self.server.kind).earliest("pk")

    def post(self, body, headers):
        return (
            Client().post(f"/channels/{self.link.uid}", body, "application/json", headers=headers).status_code
        )

    def connect(self, form=None, until="connected"):
        assert self.operator.post(self.page, form or self.server.form).status_code == 302
        self.server.authorize(self.operator, self.page)
        eventually(lambda: self.link.condition == until, 20)

    def settle(self):
        """Answers whatever waits, and returns once it has been sent or given up."""
        for waiting in {*Turn.objects.filter(answered_at=None).values_list("conversation", flat=True)}:
            answer_waiting(waiting)
        eventually(lambda: self.server.flush() or not Delivery.objects.filter(state="waiting").exists(), 20)
        self.server.flush()

    def does(self, build, content, customer=None, ago=0):
        """Has a customer do something, and returns the messages that they get."""
        customer = customer or self.server.ANN
        before = len(self.server.to(customer))
        self.server.happen(build, customer, content, ago)
        self.settle()
        return self.server.to(customer)[before:]

    def says(self, text, **more):
        return self.does(self.server.message, text, **more)


SERVICES = [kind for kind, each in all_channels().items() if isinstance(each, ServiceChannel)]


@pytest.fixture(params=SERVICES)
def unconnected(request, quick, agent, settings, signed_in):
    """Each service in turn. Its stand-in is `SERVER` in the module of tests/servers that has its name."""
    settings.PUBLIC_URL = "https://keepword.example"
    with import_module(f"tests.servers.{request.param}").SERVER() as server:
        setattr(settings, server.setting, server.url)
        Installation.objects.filter(pk=Installation.get().pk).update(private_hosts=[server.host])
        with running():
            yield Messaging(server, signed_in("operator"))


@pytest.fixture
def service(unconnected):
    unconnected.connect()
    return unconnected


@pytest.fixture
def rivals_agent(agent, other_shop):
    theirs = Agent.objects.get(pk=agent.pk)
    theirs.pk, theirs.shop = None, other_shop
    theirs.save()
    return theirs


def only(*kinds):
    return pytest.mark.parametrize("unconnected", kinds, indirect=True)
