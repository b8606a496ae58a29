"""What arrives over HTTP: messages, forms, a model's arguments, and the replies of other servers."""

import gzip
import json

import httpx2
import pytest
from pydantic import ValidationError

from agents.channels.webchat import WebForm
from agents.connectors.errors import UnknownOutcomeError
from agents.connectors.registry import connector_for
from agents.models import Connection
from agents.tools import find_tool
from agents.views.forms import ProfileForm
from console import outbound
from console.errors import Refusal
from console.forms import PrivateHostsForm
from knowledge.pipeline import drafts
from knowledge.views.forms import AnswerForm
from tests.agents.conftest import agent, caller, model, say, send, worker  # noqa: F401
from tests.agents.connectors.cases.http_action import reader
from tests.agents.connectors.conftest import call, connect  # noqa: F401
from tests.limits.inputs import MB, quickly, refused, table
from tests.servers.haravan import TOKEN, Haravan
from tests.servers.loans import Loans
from tests.servers.loopback import Handler, Loopback
from tests.servers.models import Raw
from tests.servers.models import call as asks_for
from tests.servers.provider import Reply

MESSAGES = "/api/v1/agents/tea-house-support/messages"
ITEM = {"product": "Tea", "quantity": 1}


def text(field, **others):
    return lambda size: {**others, field: "a" * size}


MESSAGE = {"text": ("text", 8000), **{name: (name, 200) for name in ("conversation", "id", "customer")}}
FORMS = {
    "instructions": (ProfileForm, 20_000, text("soul"), "soul"),
    "a question": (AnswerForm, 500, text("question"), "question"),
    "an answer": (AnswerForm, 20_000, text("answer"), "answer"),
    "sites of a web chat": (
        WebForm,
        20,
        lambda n: {"origins": " ".join(f"a{i}.test" for i in range(n))},
        "origins",
    ),
    "private hosts": (PrivateHostsForm, 200, lambda n: {"hosts": "a.test " * n}, "hosts"),
}
ARGUMENTS = {
    "items": ("create_order", 20, lambda n: {"items": [ITEM] * n}),
    "quantity": ("create_order", 10_000, lambda n: {"items": [{**ITEM, "quantity": n}]}),
    "a search": ("search_knowledge", 2000, text("query")),
    "a memory": ("remember", 500, text("text")),
    "a reminder": ("create_scheduled_task", 500, text("reminderText")),
    "a web search": ("web_search", 400, text("query")),
    "its words": ("web_search", 50, lambda n: {"query": "a " * n}),
    "an address": ("web_fetch", 2000, text("url")),
    "a ticket's subject": ("create_ticket", 255, text("subject")),
    "its description": ("create_ticket", 4000, text("description", subject="a")),
}


class Packed(Handler):
    """Answers with its server's `megabytes` of spaces and then its `rest`, in gzip."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress(b" " * MB) * self.server.megabytes + gzip.compress(self.server.rest))


@pytest.fixture
def packed():
    with Loopback(Packed) as server:
        server.megabytes, server.rest = 0, b""
        yield server


@table(("field", "most"), MESSAGE)
def test_a_message(caller, worker, model, field, most):  # noqa: F811
    def post(size):
        fields = {"conversation": "c", "id": "1", "text": "Hi", field: "a" * size}
        return caller().post(MESSAGES, fields, "application/json")

    assert post(most).status_code == 200
    past = post(most + 1)
    assert (past.status_code, f"at most {most} characters" in past.json()["detail"]) == (422, True)


def test_a_body_that_is_too_large_or_too_deep(caller):  # noqa: F811
    with quickly():
        assert caller().post(MESSAGES, b"{}".ljust(5 * MB // 2), "application/json").status_code == 422
        assert caller().post(MESSAGES, b"{}".ljust(5 * MB // 2 + 1), "application/json").status_code == 413
        assert caller().post(MESSAGES, b"[" * 2 * MB, "application/json").status_code == 400


@table(("form", "most", "make", "field"), FORMS)
def test_a_form(form, most, make, field):
    assert field not in form(make(most)).errors
    assert f"at most {most}" in form(make(most + 1)).errors[field][0]


@table(("tool", "most", "make"), ARGUMENTS)
def test_an_argument_of_a_tool(tool, most, make):
    find_tool(tool).arguments.model_validate(make(most))
    with pytest.raises(ValidationError, match=str(most)):
        find_tool(tool).arguments.model_validate(make(most + 1))


def test_all_of_a_calls_arguments(say, model):  # noqa: F811
    def status(size):
        model.script = [asks_for("get_order", more="a" * (size - len('{"more":""}')))]
        return say("Hi", conversation=str(size)).results[0]

    assert status(100_000).status == "succeeded"
    assert "100,000 bytes" in status(100_001).summary


def test_a_models_reply(say, model, shop):  # noqa: F811
    reply = json.dumps({"choices": [{"message": {"content": "Hello."}}]})
    model.script = [Raw(200, reply.ljust(4 * MB)), Raw(200, reply.ljust(4 * MB + 1))]

    assert say("Hi").reply == "Hello."
    with quickly():
        assert say("Hi").reply != "Hello."
    assert len(model.requests) == 2
    assert "over 4 MB. Check its address" in str(shop.problems.values())


def test_a_connected_systems_reply(connect):  # noqa: F811
    with Haravan() as server:
        connector = connector_for(connect("haravan", {"address": server.url, "token": TOKEN}, server.host))
        server.play("read", Reply(bytes(16 * MB)), Reply(bytes(16 * MB + 1)))

        assert len(connector.send(httpx2.Request("GET", server.url)).content) == 16 * MB
        with refused(UnknownOutcomeError, r"over 16 MB\. Check"):
            connector.send(httpx2.Request("GET", server.url))


def test_an_http_actions_url_and_reply(connect, call):  # noqa: F811
    def look_up(size):
        return call("http__loans", {"loan": "a" * (size - len(f"{server.url}/loans/"))}, by=None)

    with Loans() as server:
        connect("http_action", reader(server), server.host, name="loans")
        server.play("read", *(Reply(b'{"loan": {"id": 1}}'.ljust(size)) for size in (MB, *[MB + 1] * 3)))

        assert look_up(8000).status == "succeeded"
        assert "over 8,000 characters" in look_up(8001).summary
        assert "1 MB" in look_up(100).summary


def test_a_shops_connections(shop, connect):  # noqa: F811
    typed = {"address": "https://shop.test", "token": TOKEN}
    Connection.objects.bulk_create(Connection(shop=shop, kind="mcp", name=f"a{n}") for n in range(99))

    connect("haravan", typed)
    with refused(Refusal, "100 connections at most"):
        connect("haravan", typed, name="more")


def test_a_shops_sources(shop):
    for number in range(200):
        drafts.new_source(shop, str(number), "upload")
    with refused(Refusal, r"200 sources\. Remove"):
        drafts.new_source(shop, "more", "upload")


def test_any_response_is_counted_as_it_unpacks(packed):
    packed.megabytes = 64
    assert len(outbound.client(trusted=True).post(packed.url, content=b"?").content) == 64 * MB

    for packed.megabytes, packed.rest in ((64, b" "), (2000, b"")):
        with refused(outbound.TooLarge, "over 64 MB"):
            outbound.client(trusted=True).post(packed.url, content=b"?")
