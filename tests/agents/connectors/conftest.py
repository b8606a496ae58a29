from uuid import uuid4

import pytest

from agents.connectors import connections
from agents.connectors.registry import all_connectors
from agents.llm.base import ToolCall
from agents.models import Channel, Turn
from agents.runtime import direct_calls, inbox
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from console.models import Installation


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr("agents.connectors.client.PAUSES", (0.01, 0.01))
    monkeypatch.setattr("agents.connectors.client.REQUEST_SECONDS", 0.6)
    for connector in all_connectors().values():
        monkeypatch.setattr(connector, "pace", 0, raising=False)


@pytest.fixture
def connect(shop):
    """Fills in a connector's form. `host` is a stand-in's, which is put on the list of private hosts."""

    def connect(kind, typed, host=None, name=None, agents=None, is_new=True):
        if host:
            installation = Installation.get()
            installation.private_hosts = [*installation.private_hosts, host]
            installation.save()
        fields = all_connectors()[kind].form.base_fields
        initial = {name: field.initial for name, field in fields.items() if field.initial is not None}
        form = all_connectors()[kind].form(initial | typed)
        assert form.is_valid(), form.errors
        return connections.save(SYSTEM, shop, kind, name or kind, form.cleaned_data, agents, is_new=is_new)

    return connect


@pytest.fixture
def call(agent):
    """Takes one call through the gate, and returns its result. `by=None` is staff."""

    def call(tool, arguments=None, by="web:ann"):
        principal = inbox.principal_of(agent, by or "user:0", "Ann", is_staff=by is None)
        turn = direct_calls.accept(
            agent, Channel.API, principal, ToolCall(uuid4().hex, tool, arguments or {}), tool
        )
        answer_waiting(turn.conversation_id)
        return Turn.objects.get(pk=turn.pk).calls[0].result

    return call
