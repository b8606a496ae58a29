"""The Status API, with its turns run in this process."""

import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from agents.api import containers
from agents.models import Approval, Conversation, Turn
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime import direct_calls, inbox
from agents.runtime.agent_settings import set_paused
from agents.runtime.turn import answer_waiting
from agents.sandbox import controls, monitoring
from audit.models import Receipt
from console.changes import SYSTEM
from console.health import Health, Queue

URL = "/containers/tea-house-support"


@pytest.fixture
def run(backend, caller, worker, rule, monkeypatch):
    monkeypatch.setattr(containers, "read_health", lambda: Health(True, True, dict.fromkeys(Queue, 1)))
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    client = caller()
    return lambda *command: client.post(f"{URL}/exec", {"command": command}, "application/json")


def printed(response):
    assert (response.status_code, response.json()["exitCode"], response.json()["stderr"]) == (200, 0, "")
    return response.json()["stdout"]


@pytest.mark.parametrize("program", ["openclaw", "keepword"])
def test_the_three_reports_follow_live_state_whatever_the_policy(run, rule, agent, say, program):
    say("Hello")
    tools = json.loads(printed(run(program, "config", "get", "tools")))
    rule(of=None, deny=("exec",))
    controls.start(SYSTEM, agent)
    monitoring.check_containers()
    before = Receipt.objects.count()

    text, status = printed(run(program, "status")), json.loads(printed(run(program, "status", "--json")))

    assert (tools["fs"], "rg" in tools["exec"]["safeBins"]) == ({"workspaceOnly": True}, True)
    assert json.loads(printed(run(program, "--json", "config", "get", "tools.deny"))) == [
        "exec",
        *tools["deny"],
    ]
    assert all(words in text for words in ("Overview", "Channels", "tea-house-support", "running, up"))
    assert (status["container"]["state"], status["sessions"]) == ("running", 1)
    assert [bool(channel["lastMessage"]) for channel in status["channels"]] == [True, False]
    assert printed(run(program, "skills", "list")).startswith("Skills (")
    assert "skills" in json.loads(printed(run(program, "skills", "list", "--json")))
    assert run(program, "config", "get", "tools.nothing").json()["exitCode"] == 1
    assert Receipt.objects.count() == before + 6


def test_any_other_command_runs_in_the_container_with_its_words_intact(run):
    missing = run("ls", "a b; $HOME *")

    assert printed(run("ls", "-d", "/workspace")) == "/workspace\n"
    assert (missing.json()["exitCode"], missing.json()["stdout"]) == (2, "")
    assert "a b; $HOME *" in missing.json()["stderr"]
    receipts = Conversation.objects.get(chain__name=missing["Keepword-Chain"]).chain.receipts
    statuses = receipts.filter(target="exec").order_by("sequence").values_list("status", flat=True)
    assert [*statuses] == ["pending", "failure", "pending", "success"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["whoami"], "not a listed program"),
        (["cat", "/etc/passwd"], "leads outside"),
        (["python3", "-c", "print(1)"], "cannot ask anyone"),
        (["openclaw", "config", "set", "tools.deny", "[]"], "own policy"),
    ],
)
def test_what_is_refused_or_would_need_confirmation_is_403_with_a_receipt(run, agent, command, words):
    response = run(*command)

    assert (response.status_code, words in response.json()["detail"]) == (403, True)
    assert Receipt.objects.get(target="exec").status == "failure"
    assert (Approval.objects.count(), agent.container.state) == (0, "asleep")


def test_a_paused_agent_and_a_stopped_container_run_nothing(run, agent):
    controls.stop(SYSTEM, agent)
    assert run("ls").status_code == 503
    set_paused(SYSTEM, agent, True)
    assert run("ls").status_code == 403


def test_without_a_worker_nothing_is_left_to_run_later(caller):
    response = caller().post(f"{URL}/exec", {"command": ["ls"]}, "application/json")

    assert (response.status_code, Turn.objects.count()) == (503, 0)


def test_calls_that_overlap_do_not_queue_and_an_abandoned_one_never_starts(run, monkeypatch):
    monkeypatch.setattr(inbox, "wait_for_reply", lambda *_: False)

    assert [run("ls").status_code for _ in range(direct_calls.MAX_PARALLEL + 1)] == [
        504
    ] * direct_calls.MAX_PARALLEL + [429]
    Turn.objects.update(received_at=F("received_at") - timedelta(minutes=2))
    turn = Turn.objects.first()
    answer_waiting(turn.conversation_id)
    assert (turn.calls[0].result.status, turn.calls[0].intent) == ("failed", None)


def test_containers_are_listed_with_measured_figures_only(run, caller, agent, other_shop):
    (asleep,) = caller().get("/containers").json()
    run("ls")
    monitoring.check_containers()
    running = caller().get(URL).json()

    assert (asleep["name"], asleep["state"], asleep["memoryBytes"]) == ("tea-house-support", "asleep", None)
    assert (running["state"], running["memoryBytes"] > 0, running["stale"]) == ("running", True, False)
    assert caller(of=other_shop).get("/containers/").json() == []


def test_only_this_shops_operator_keys_are_let_in(caller, other_shop):
    clients = [
        Client(),
        Client(headers={"Authorization": "Bearer no"}),
        caller("merchant"),
        caller("auditor"),
    ]

    for client, status in zip([*clients, caller(of=other_shop)], (401, 401, 403, 403, 404), strict=True):
        asked = client.post(f"{URL}/exec", {"command": ["openclaw", "status"]}, "application/json")
        assert (asked.status_code, client.get(URL).status_code) == (status, status)
    assert [client.get("/containers").status_code for client in clients] == [401, 401, 403, 403]


@pytest.mark.parametrize(
    "body",
    [
        *("", "{", "[]", "null", "{}", '{"command": "ls"}', '{"command": []}', '{"command": [1]}'),
        *(r'{"command": ["a\u0000"]}', r'{"command": ["\ud800"]}', '{"command": ["ls"], "timeout": 61}'),
        json.dumps({"command": ["ls", *["x" * 100] * 300]}),
    ],
    ids=lambda body: body[:40],
)
def test_a_malformed_body_is_refused_with_the_reason(caller, body):
    response = caller().post(f"{URL}/exec", body, "application/json")

    assert (response.status_code in (400, 422), bool(response.json()["detail"])) == (True, True)
