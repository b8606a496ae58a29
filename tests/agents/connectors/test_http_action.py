"""What an HTTP action does beyond the shared contract."""

import json
from base64 import b64encode
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import quote, unquote

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import grounding
from agents.base.voice import Voice
from agents.connectors import connections
from agents.connectors.http import conditions, url_templates
from agents.connectors.http.forms import HttpActionForm
from agents.connectors.registry import connector_for
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.models import Call, Connection
from agents.policy.rules import ToolRule
from agents.tools import tools_of
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.connectors.cases.http_action import SCHEMA, reader, writer
from tests.servers.loans import KEY, Loans
from tests.servers.provider import Reply

TOOL = "http__extend_loan"


@pytest.fixture
def server():
    with Loans() as server:
        yield server


@pytest.fixture
def declare(server, connect):
    def declare(**typed):
        is_new = not Connection.objects.exists()
        return connect("http_action", writer(server) | typed, server.host, "extend_loan", is_new=is_new)

    return declare


def test_it_is_for_staff_until_opened_and_then_names_the_customer(server, declare, call, rule, agent):
    declare(confirmation_en="Your loan has been extended.", confirmation_vi="Đã gia hạn khoản vay.")
    arguments, tool = {"loan": "L 7?#é", "days": 5}, tools_of(agent)[TOOL]
    assert tool.schema() == SCHEMA
    assert call(TOOL, arguments).status == "denied"
    rule(tools={TOOL: ToolRule(open_to_customers=True)})
    for wrong in ({"days": 31}, {"loan": "../admin"}, {"customer": "api:bob"}):
        assert call(TOOL, arguments | wrong).status == "failed"
    assert not server.requests
    result = call(TOOL, arguments, by="api:Đạt\r\n")
    assert result.data == {"reply": {"status": "done", **arguments}}
    (sent,) = server.requests
    assert (sent.path, sent.json) == ("/loans/L%207%3F%23%C3%A9/extensions", {"days": 5})
    assert (sent.headers["Keepword-Role"], unquote(sent.headers["Keepword-Customer"])) == (
        "customer",
        "api:Đạt\r\n",
    )
    assert sent.headers["Idempotency-Key"] == str(Call.objects.latest("pk").uid)
    offered = (OfferedTool(TOOL, tool.description, True),)
    for language, asked in (
        ("en", "Extend my loan"),
        ("vi", "Gia hạn khoản vay giúp mình"),
    ):
        for status in ("succeeded", "failed", "pending", "unknown"):
            told = result if status == "succeeded" else type(result)(status=status, summary="Not done.")
            called = RecordedCall(TOOL, arguments, told.status, json.dumps(told.for_model()))
            finding = grounding.check(
                Case(offered, (), asked, (called,), Voice(language).say(tool.confirmation(result)))
            )
            assert (finding is None) is (status == "succeeded"), (language, status, finding)


def test_only_the_declared_proof_is_success(server, declare, call):
    declare(read_back="")
    outcomes = [
        (Reply({"status": "review"}), "pending"),
        (Reply({"status": "done"}, 202), "pending"),
        (Reply({"status": "done", "error": "closed"}), "failed"),
        (Reply({"status": "done"}, 307, {"Location": "/me"}), "failed"),
        (Reply({"status": "done"}, 403), "failed"),
        (Reply(b"OK"), "unknown"),
        (Reply({"status": "done", "more": "x" * 2**20}), "unknown"),
        (
            Reply(b'{"status": "done", "id": 12345678901234567890, "rate": NaN, "note": "\\u0000"}'),
            "succeeded",
        ),
    ]
    server.play("write", *(reply for reply, _ in outcomes))
    statuses = [call(TOOL, {"loan": f"L{n}"}, by=None).status for n in range(len(outcomes))]
    assert (statuses, len(server.requests)) == ([status for _, status in outcomes], len(outcomes))


@pytest.mark.parametrize("way", ["basic", "header", "query"])
def test_the_key_is_sent_as_declared_and_never_reaches_the_model(way, server, declare, call):
    declare(
        **reader(server) | {"authentication": way, "key_name": "X-Key", "url": f"{server.url}/l/{{loan}}?v=2"}
    )
    basic = b64encode(f"X-Key:{KEY}".encode()).decode()
    echo = {
        "loan": {"id": 1},
        KEY: quote(KEY, safe=""),
        "basic": basic * (way == "basic"),
        "rest": "x" * 9000,
    }
    server.play("read", Reply(json.dumps(echo).replace("/", "\\/").encode()))
    result = call(TOOL, {"loan": "L-7", "days": 2}, by=None)
    sent = server.requests[0]
    places = {
        "basic": sent.headers["Authorization"],
        "header": sent.headers["X-Key"],
        "query": sent.query.pop("X-Key", None),
    }
    assert places == dict.fromkeys(places) | {way: f"Basic {basic}" if way == "basic" else KEY}
    assert sent.query == {"v": "2", "days": "2"}
    shown = result.data["reply"]
    assert (result.status, len(shown), "loan-key" in shown, basic in shown) == (
        "succeeded",
        6000,
        False,
        False,
    )


def test_testing_says_what_it_did_not_prove_and_a_key_stays_with_its_url(server, declare, shop):
    assert "No request was sent, so no key was checked" in connections.test(declare(test_url=""))
    assert not server.requests
    assert "answered 200 to a request with the key. The action itself was not" in connections.test(declare())
    assert connections.test(declare(key="", description="Extend it."))
    with pytest.raises(Refusal, match="go only to the address"):
        declare(key="", url=f"{server.url}/elsewhere")
    opened = Connection.objects.get().settings | {"url": f"{server.url}/open", "authentication": "none"}
    with pytest.raises(Refusal, match="tick its Remove box"):
        connections.save(SYSTEM, shop, "http_action", "extend_loan", opened, is_new=False)
    saved = connections.save(SYSTEM, shop, "http_action", "extend_loan", opened | {"key": None}, is_new=False)
    assert not connector_for(saved).stored


def test_a_private_host_is_refused_unless_listed(server, connect, call):
    connection = connect("http_action", writer(server) | {"test_url": ""}, name="extend_loan")
    with pytest.raises(Refusal, match="private address"):
        connections.test(connection)
    assert "private address" in call(TOOL, {"loan": "L-7"}, by=None).summary
    assert not server.requests


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        *(
            ("url", {"url": f"https://{each}"})
            for each in ("{loan}.test/", "a.test{loan}", "u:p@a.test/", "a.test/{")
        ),
        ("url", {"url": "https://a.test/{days}"}),
        ("url", {"url": "https://a.test/?{loan}=1"}),
        ("schema", {"url": "https://a.test/?days=1"}),
        ("schema", {"authentication": "query", "key_name": "days"}),
        *(
            ("schema", {"schema": each})
            for each in ("{", "[]", "[" * 5000, '{"type": "object", "required": 1}')
        ),
        *(
            ("success", {"success": each})
            for each in ("", "$", "error != 1", "a =", "a b", "a = x |", "n > 1")
        ),
        ("read_back", {"read_back": "https://b.test/{call_id}"}),
        ("read_back", {"read_back": "https://a.test/{loan}"}),
        ("test_url", {"test_url": "http://a.test/me"}),
        ("changes", {"method": "DELETE", "changes": False}),
        *(
            ("key_name", {"authentication": "header", "key_name": each})
            for each in ("", "Host", "Keepword-Role")
        ),
    ],
)
def test_the_form_refuses(field, typed):
    usual = writer(SimpleNamespace(url="https://a.test")) | {"method": "POST", "authentication": "bearer"}
    assert list(HttpActionForm(usual | {"changes": True} | typed).errors) == [field]


def test_evidence_is_read_exactly():
    body = {"ok": True, "code": 0, "error": None, "rows": [{"state": "in review", "id": "a|b"}], "none": []}
    true = [
        "ok",
        "$.ok == true",
        "code = 0",
        "code != 1 | 2",
        "rows[0].state = done | in review",
        'rows[0].id = "a|b"',
    ]
    false = [
        "",
        "code",
        "error",
        "none",
        "ok = 1",
        "code = false",
        "lost != 0",
        "error != 0",
        "rows[1]",
        "ok.a",
        "rows.0",
    ]
    assert [text for text in true + false if conditions.holds(text, body)] == true


@given(
    st.text("ab0$.[]=!| \"'", max_size=12) | st.sampled_from(["a", "a.a != 0", "a[0].a = a", "[1]"]),
    st.recursive(
        st.sampled_from([None, 0, "a"]),
        lambda inner: st.lists(inner) | st.dictionaries(st.just("a"), inner),
        max_leaves=4,
    ),
)
def test_any_condition_is_refused_or_holds_in_no_empty_reply(text, body):
    with suppress(Refusal):
        assert isinstance(conditions.holds(text, body), bool)
        assert not conditions.holds(text, {})


@given(st.text("./\\%?#@:&=;{}2eé \n", max_size=6) | st.integers() | st.none() | st.booleans())
def test_no_value_leaves_its_place_in_the_url(value):
    with suppress(Refusal):
        url = httpx2.URL(url_templates.fill("https://a.test/x/{id}/y?q={id}", {"id": value}))
        segments = [unquote(each) for each in url.raw_path.decode().partition("?")[0].split("/")]
        assert (url.host, segments, dict(url.params)) == (
            "a.test",
            ["", "x", str(value), "y"],
            {"q": str(value)},
        )
        assert url.path.count("/") == 3
