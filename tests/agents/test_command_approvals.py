"""Command verdicts at the gate, through a stand-in shell tool that runs nothing."""

import pytest
from pydantic import BaseModel

from agents import approvals
from agents.language import Language
from agents.models import Approval, Turn
from agents.policy.presets import CUSTOMER_SERVICE
from agents.proposals import Proposal, Wording
from agents.results import CallStatus, Result
from agents.runtime.turn import answer_waiting
from agents.tools import all_tools
from agents.tools.base import Tool
from audit.protocol.receipts import Risk
from console.changes import SYSTEM
from tests.servers.models import Say, call


class Command(BaseModel):
    command: str
    timeout: int = 30


class Shell(Tool):
    name, label, description = "exec", "Run commands", "Run a command."
    arguments, changes, action, risk = Command, True, "system.command.execute", Risk.HIGH

    def __init__(self):
        self.given = []

    def propose(self, context, arguments):
        wording = Wording(title="Run this command", detail=arguments.command)
        return Proposal(wordings=dict.fromkeys(Language, wording), command=arguments.command)

    def run(self, context, arguments):
        self.given.append(arguments.command)
        return Result(status=CallStatus.SUCCEEDED, summary="Exit code 0.")


@pytest.fixture
def shell(monkeypatch, rule):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    monkeypatch.setitem(all_tools(), "exec", Shell())
    return all_tools()["exec"]


@pytest.fixture
def run(model, say):
    def run(command, tool="exec", customer=None, **arguments):
        model.script = [call(tool, command=command, **arguments)]
        return say("Do it", customer=customer).results[0]

    return run


def approve(**how):
    approvals.decide(SYSTEM, Approval.objects.get(state="waiting"), agree=True, **how)
    turn = Turn.objects.latest("pk")
    answer_waiting(turn.conversation_id)
    return turn.reply.text


def test_a_listed_command_runs_under_any_alias_and_a_refusal_names_the_part(shell, run):
    assert run("ls -la", tool="bash").status == "succeeded"
    assert run("ls", customer="ann").status == "denied"
    refused = run("ls | xargs cat")

    assert (refused.status, shell.given) == ("denied", ["ls -la"])
    assert "“xargs” is not a listed program" in refused.summary


def test_a_risky_command_waits_for_an_operator_and_the_model_then_goes_on(shell, run, say, model, signed_in):
    assert run("ls > files.txt").status == "pending"
    say("yes", customer=None)
    url = f"/shops/tea-house/inbox/{Approval.objects.get().pk}/"
    assert signed_in("merchant").post(url, {"decision": "once"}).status_code == 404
    assert "ls &gt; files.txt" in signed_in("operator").get(url).text
    assert shell.given == []

    model.script = [Say("The list is in files.txt.")]
    assert approve() == "The list is in files.txt."
    assert shell.given == ["ls > files.txt"]


def test_always_covers_only_that_command_and_not_past_a_denial(shell, run, rule):
    run("ls > files.txt")
    approve(always=True)

    assert run("ls > files.txt", timeout=5).status == "succeeded"
    assert run("ls > other.txt").status == "pending"
    rule(of=None, exec_mode="deny")
    assert run("ls > files.txt").status == "denied"


def test_a_command_may_be_repeated_within_a_turn(shell, model, say):
    model.script = [call("exec", command="git status")] * 2

    say("Check twice", customer=None)

    assert shell.given == ["git status"] * 2
