"""Commands: their verdicts at the gate, their shell, and their output."""

import shutil

import pytest

from agents.models import Approval, Turn
from agents.runtime import approvals
from agents.runtime.turn import answer_waiting
from agents.sandbox import backends, controls
from console.changes import SYSTEM
from console.errors import Refusal
from tests.servers.models import Say, call


def approve(**how):
    approvals.decide(SYSTEM, Approval.objects.get(state="waiting"), agree=True, **how)
    turn = Turn.objects.latest("pk")
    answer_waiting(turn.conversation_id)
    return turn.reply.text


def test_a_listed_command_runs_under_any_alias_and_a_refusal_names_the_part(use, model, say):
    assert use("bash", command="echo a b | wc -w").data == {"exit_code": 0, "stdout": "2\n", "stderr": ""}
    refused = use("exec", command="touch made; ls | xargs cat")
    model.script = [call("exec", command="touch made")]

    assert say("Do it", customer="ann").calls == [("exec", "denied")]
    assert refused.status == "denied"
    assert "“xargs” is not a listed program" in refused.summary
    assert use("ls").data["entries"] == []


def test_a_risky_command_waits_for_an_operator_and_the_model_then_goes_on(use, model, signed_in):
    assert use("exec", command="ls > files.txt").status == "pending"
    url = f"/shops/tea-house/inbox/{Approval.objects.get().pk}/"
    assert signed_in("merchant").post(url, {"decision": "once"}).status_code == 404
    assert "ls &gt; files.txt" in signed_in("operator").get(url).text
    assert use("ls").data["entries"] == []

    model.script = [Say("The list is in files.txt.")]
    assert approve() == "The list is in files.txt."
    assert use("ls").data["entries"] == ["files.txt"]


def test_always_covers_only_that_command_in_that_folder_and_not_past_a_denial(use, rule, agent):
    use("exec", command="ls > files.txt")
    approve(always=True)

    assert use("exec", command="ls > files.txt", timeout=5).status == "succeeded"
    assert use("exec", command="ls > other.txt").status == "pending"
    controls.set_folder(SYSTEM, agent, "site")
    assert use("exec", command="ls > files.txt").status == "pending"
    controls.set_folder(SYSTEM, agent, "/workspace")
    rule(of=None, exec_mode="deny")
    assert use("exec", command="ls > files.txt").status == "denied"


def test_a_command_may_be_repeated_within_a_turn(use, model, say):
    model.script = [call("exec", command="mkdir once")] * 2

    assert say("Twice", customer=None).calls == [("exec", "succeeded"), ("exec", "failed")]


def test_commands_and_relative_paths_start_in_the_working_folder(use, agent):
    use("write", path="top.txt", content="top")
    controls.set_folder(SYSTEM, agent, "site/docs/")

    assert use("exec", command="pwd; cat ../../top.txt").data["stdout"] == "/workspace/site/docs\ntop"
    assert use("exec", command="cat ../../../etc/passwd").status == "denied"
    assert use("read", path="../../top.txt").data["text"] == "top"
    with pytest.raises(Refusal, match="inside /workspace"):
        controls.set_folder(SYSTEM, agent, "../etc")


def test_a_failure_keeps_its_code_and_both_streams_keep_their_ends(python):
    failed = python(
        "import sys\nfor n in range(5000): print(n); print(-n, file=sys.stderr)\nsys.stdout.flush()\nexit(3)"
    )
    out, errors = failed.data["stdout"].split(), failed.data["stderr"].split()

    assert (failed.status, failed.data["exit_code"]) == ("failed", 3)
    assert (out[-1], errors[-1], len(out) + len(errors)) == ("4999", "-4999", 2000)
    assert "cut to the last 2,000 lines" in failed.summary


def test_output_that_is_not_text_is_still_returned(python):
    assert python(r"import os; os.write(1, b'a\xff\x00b')").data["stdout"] == "a\ufffd\x00b"


@pytest.mark.parametrize(("asked", "given"), [(None, 30), (9999, 60), (0.01, 1)])
def test_the_timeout_has_a_default_and_bounds(use, monkeypatch, asked, given):
    sent, send = [], backends.requests.send
    monkeypatch.setattr(backends.requests, "send", lambda *parts: sent.append(parts[-1]) or send(*parts))

    use("exec", command="pwd", timeout=asked)

    assert sent[-1].timeout == given


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_every_shell_runs_what_was_judged(use, settings, shell):
    if not shutil.which(shell, path="/usr/bin:/bin"):
        pytest.skip(f"{shell} is not installed")
    settings.SHELL = shell
    use("write", path="a.txt", content="")

    ran = use("exec", command=r"echo =ls x{1,2} *.txt *.none 'a\nb' '$HOME'")

    assert backends.probe().shell.endswith(f"/{shell}")
    assert ran.data["stdout"] == "=ls x1 x2 a.txt *.none a\\nb $HOME\n"


def test_the_shell_is_ours_then_clawneos_then_the_first_installed(embedded, settings):
    settings.CLAWNEO_SHELL = "/opt/elsewhere/zsh"
    assert backends.probe().shell.endswith(("/zsh", "/bash"))
    settings.CLAWNEO_SHELL = "/bin/sh"
    assert backends.probe().shell == "/bin/sh"
    settings.SHELL = "/bin/bash"
    assert backends.probe().shell == "/bin/bash"
    settings.SHELL = "/usr/bin/python3"
    assert "KEEPWORD_SHELL is /usr/bin/python3. Name a zsh" in backends.unavailable_reason()
