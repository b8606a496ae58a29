from dataclasses import dataclass
from uuid import uuid4

import pytest
from django.test import Client

from agents.models import Channel, Turn, policies
from agents.policy.presets import Preset
from agents.policy.rules import Rules
from agents.runtime import inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from console import apikeys
from console.changes import SYSTEM
from tests.catalogues import publish
from tests.servers.model_vendors import MODELS
from tests.servers.models import ModelServer


@dataclass
class FinishedTurn:
    turn: Turn

    @property
    def reply(self):
        return self.turn.reply.text

    @property
    def calls(self):
        return [(call.tool, call.result.status) for call in self.turn.calls]

    @property
    def results(self):
        return [call.result for call in self.turn.calls]


@pytest.fixture
def agent(shop):
    """An agent with no rules, so that no call needs approval. The `rule` fixture gives it some."""
    return create_agent(SYSTEM, shop, "support", Profile(name="Support"), preset=Preset("None", "", Rules()))


@pytest.fixture
def rule(shop, agent):
    """Publishes rules for the agent, or with `of=None` for the shop."""

    def rule(of=agent, **rules):
        based_on = policies.current(shop, of).number
        return policies.publish(SYSTEM, shop, of, Rules(**rules), "For a test", based_on=based_on)

    return rule


@pytest.fixture
def send(agent):
    """Puts a message in the inbox. `customer=None` speaks as staff."""

    def send(text, customer="ann", conversation="c1", to=agent):
        principal = inbox.principal_of(to, f"api:{customer}", str(customer), is_staff=customer is None)
        return inbox.accept(to, Channel.API, principal, conversation, uuid4().hex, text)

    return send


@pytest.fixture
def say(send):
    """Sends a message and runs its turn in this process."""

    def say(text, **who):
        turn = send(text, **who)
        answer_waiting(turn.conversation_id)
        return FinishedTurn(Turn.objects.get(pk=turn.pk))

    return say


@pytest.fixture
def model(request, settings, monkeypatch):
    """A scripted server as the default model. Parametrize it indirectly with a provider's name."""
    monkeypatch.setattr("agents.llm.client.FIRST_PAUSE_SECONDS", 0.01)
    with ModelServer() as server:
        settings.MODEL = f"{getattr(request, 'param', 'openai')}:scripted"
        settings.MODEL_URL, settings.MODEL_KEY = server.url, "default-model-key"
        yield server


@pytest.fixture(params=MODELS)
def vendor(request, settings, monkeypatch):
    """Each provider in turn as the default model: a stand-in that refuses what the real service refuses."""
    monkeypatch.setattr("agents.llm.client.FIRST_PAUSE_SECONDS", 0.01)
    with ModelServer(request.param) as server:
        settings.MODEL = f"{request.param}:{MODELS[request.param]}"
        settings.MODEL_URL, settings.MODEL_KEY = server.url, server.key
        yield server


@pytest.fixture
def teas(shop):
    publish(shop, "Name,Price,Stock\nLotus Tea,$12.50,100\nClay Teapot,$40.00,100\n")


@pytest.fixture
def caller(shop, agent):
    def caller(role="operator", of=shop):
        return Client(headers={"Authorization": f"Bearer {apikeys.create(SYSTEM, of, role, 'test')}"})

    return caller


@pytest.fixture
def worker(monkeypatch):
    """Runs a turn in this process when something waits for its reply, in place of a Celery worker."""
    monkeypatch.setattr(inbox, "wait_for_reply", lambda turn, _: answer_waiting(turn.conversation_id))
