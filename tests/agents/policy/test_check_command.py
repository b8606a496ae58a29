"""`keepword policy check`. These tests have no database, so they fail if it touches one."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from tests.agents.policy.samples import OLDER, cases, needs_samples


@pytest.fixture
def check(capsys):
    def check(*arguments, status=0):
        try:
            call_command("policy", "check", *map(str, arguments))
            check.status, error = 0, ""
        except CommandError as failure:
            check.status, error = failure.returncode, str(failure)
        out, err = capsys.readouterr()
        check.stderr = err + error
        assert check.status == status, check.stderr
        return [json.loads(line) for line in out.splitlines()]

    return check


@pytest.fixture
def write(tmp_path):
    def write(*lines, name="batch.jsonl", encoding="utf-8"):
        text = "\r\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def results(answers):
    return [answer.get("verdict", answer.get("visible")) for answer in answers]


@needs_samples
@pytest.mark.parametrize(("name", "key"), [("visibility.jsonl", "visible"), ("commands.jsonl", "verdict")])
def test_every_sample_case_agrees(check, write, name, key):
    asked = [{k: v for k, v in case.items() if k not in (key, "why", "rule")} for case in cases(name)]

    answers = check("--batch", write(*asked))

    assert results(answers) == [case[key] for case in cases(name)]
    assert all(set(answer) == {key, "reason"} for answer in answers)


def test_the_installed_command_needs_no_stack_and_warns_on_stderr(write, tmp_path):
    arguments = ["--config", write(OLDER), "--agent", "night-shift", "--tool", "write_file"]
    done = subprocess.run(
        [sys.executable, "-m", "console", "policy", "check", *arguments],
        env=os.environ | {"KEEPWORD_HOME": str(tmp_path / "home"), "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )

    assert json.loads(done.stdout) == {
        "visible": False,
        "reason": "write is hidden by “write” in the agent's deny list.",
    }
    assert b"Line 5, owner: Unknown key" in done.stderr
    assert b"hunter2" not in done.stderr


def test_a_command_is_judged_by_the_file_or_else_by_the_preset(check, write):
    assert results(check("--config", write(OLDER), "--command", "git status")) == ["confirm"]
    assert results(check("--command", "git status")) == ["allow"]
    assert results(check("--command", "")) == ["deny"]


def test_a_file_that_lists_no_agents_has_main_in_any_case(check, write):
    config = write({"tools": {"deny": ["read"]}})

    assert results(check("--config", config, "--agent", "Main", "--tool", "read")) == [False]


def test_a_line_without_tools_gets_the_preset_and_an_empty_block_gets_nothing(check, write):
    batch = write(
        {"tool": "cron"},
        {"tool": "cron", "tools": {}},
        {"tool": "read", "agent_tools": {"deny": ["read"]}, "plugin": None},
        {"command": "ls"},
        {"command": "ls", "tools": {}},
        {"command": "ls", "agent_tools": {"profile": "messaging"}},
        {"command": "wc", "tools": {"exec": {"security": "allowlist", "ask": "always"}}},
        encoding="utf-16",
    )

    assert results(check("--batch", batch)) == [False, True, False, "allow", "deny", "deny", "confirm"]


def test_a_batch_falls_back_on_the_config(check, write):
    batch = write({"tool": "write"}, {"tool": "write", "tools": {}})
    config = write(OLDER, name="openclaw.json")

    assert results(check("--batch", batch, "--config", config, "--agent", "night-shift")) == [False, True]


def test_a_bad_line_keeps_its_place_and_the_others_their_answers(check, write):
    bad = ['{"tool": ', "[]", {"tool": "read", "tools": {"deny": "x"}}, {"command": 7}, {"name": "nothing"}]

    answers = check("--batch", write({"tool": "a\u2028b"}, "// a comment", *bad, {"command": "ls"}), status=1)

    assert results(answers) == [True, *["deny"] * 5, "allow"]
    assert [answer.get("error") for answer in answers] == [None, *[True] * 5, None]
    assert "line 3" in answers[1]["reason"]
    assert "On line 5, tools.deny must be a list" in check.stderr


def test_what_cannot_be_read_exits_2(check, write, tmp_path):
    for arguments, error in [
        (["--config", tmp_path / "absent", "--tool", "ls"], "cannot be read"),
        (["--batch", tmp_path], "cannot be read"),
        (["--config", write("{\n,}", name="bad.json"), "--tool", "ls"], "line 2"),
        (["--config", write(OLDER), "--agent", "suport", "--tool", "ls"], "Did you mean “support”?"),
        (["--agent", "support", "--tool", "ls"], "Add --config"),
        (["--batch", write("[", {"tool": "ls"}, "]", name="list.json")], "one JSON list"),
        (["--tool", " "], "is empty"),
    ]:
        assert check(*arguments, status=2) == []
        assert error in check.stderr
