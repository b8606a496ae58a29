"""Verdicts on commands, by rule. These strings are judged and never run. They are model-labelled."""

import json
from pathlib import Path

import pytest

from agents.policy.commands.evaluation import MAX_LENGTH, judge_command
from agents.policy.commands.programs import KNOWN_PROGRAMS, reaches_the_network, runs_any_code
from agents.policy.presets import CUSTOMER_SERVICE, PERSONAL_ASSISTANT
from agents.policy.rules import ExecMode, Policy, Rules
from tests.paths import SHARED_DATA

SAMPLE = SHARED_DATA / "policy/commands.jsonl"
SUPPORT = Policy(agent=CUSTOMER_SERVICE.rules)
POLICIES = {
    "support": SUPPORT,
    "assistant": Policy(agent=PERSONAL_ASSISTANT.rules),
    "ask": Policy(agent=CUSTOMER_SERVICE.rules.model_copy(update={"exec_mode": ExecMode.ASK})),
    "full": Policy(agent=Rules(exec_mode=ExecMode.FULL)),
    "confined": Policy(agent=Rules(exec_mode=ExecMode.FULL, workspace_only=True)),
}


def table():
    for line in Path(__file__).with_name("test_commands.txt").read_text().splitlines():
        if line.startswith("== "):
            heading = line.split()[1:]
        elif line and not line.startswith("# "):
            yield (*heading, line.replace("⏎", "\n"))


CASES = list(table())


def cases_of(heading):
    return [case[3] for case in CASES if case[:3] == heading]


@pytest.mark.parametrize("heading", dict.fromkeys(case[:3] for case in CASES), ids="-".join)
def test_each_command_gets_its_verdict_by_its_rule(heading):
    policy, verdict, rule = heading
    judged = {command: judge_command(command, POLICIES[policy]) for command in cases_of(heading)}
    wrong = [f"{c} -> {j.reason}" for c, j in judged.items() if (j.verdict, j.rule) != (verdict, rule)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.skipif(not SAMPLE.exists(), reason="the shared sample is not beside this checkout")
def test_the_shared_sample_agrees():
    cases = [*map(json.loads, SAMPLE.read_text().splitlines())]
    assert cases
    for case in cases:
        judgement = judge_command(case["command"], SUPPORT)
        assert (judgement.verdict, judgement.rule) == (case["verdict"], case["rule"]), case


@pytest.mark.parametrize(
    ("mode", "listed", "unlisted", "risky"),
    [
        ("deny", "deny", "deny", "deny"),
        ("allowlist", "allow", "deny", "confirm"),
        ("ask", "allow", "confirm", "confirm"),
        ("auto", "allow", "confirm", "confirm"),
        ("full", "allow", "allow", "confirm"),
    ],
)
def test_the_mode_decides_about_unlisted_programs(mode, listed, unlisted, risky):
    policy = Policy(agent=Rules(exec_mode=mode, safe_bins=("ls",)))
    assert [judge_command(c, policy).verdict for c in ("ls", "whoami", "ls > a")] == [listed, unlisted, risky]


@pytest.mark.parametrize("mode", ["allowlist", "ask", "auto", "full"])
def test_listing_a_program_lifts_no_hard_block(mode):
    policy = Policy(agent=Rules(exec_mode=mode, safe_bins=(*KNOWN_PROGRAMS, "reboot", "mkfs.ext4")))
    assert {judge_command(c, policy).rule for c in cases_of(("full", "deny", "hard_block"))} == {"hard_block"}


def test_capitals_in_safe_bins_list_the_program_but_a_command_is_taken_as_written():
    policy = Policy(agent=Rules(safe_bins=("Git", "Rscript", "ls", "./Report")))
    assert {judge_command(c, policy).verdict for c in ("git log", "/usr/bin/git log", "Rscript a.R")} == {
        "allow"
    }
    assert {judge_command(c, policy).verdict for c in ("LS", "./report")} == {"deny"}


def test_a_path_in_safe_bins_lists_that_file_alone():
    policy = Policy(agent=Rules(safe_bins=("/opt/shop/report",), workspace_only=True))
    assert judge_command("/opt/shop/report today", policy).verdict == "allow"
    assert judge_command("report today", policy).verdict == "deny"


@pytest.mark.parametrize(
    ("command", "part", "rule_in_words"),
    [
        ("ls | whoami", "whoami", "safeBins"),
        ("wc -l a ../b", "../b", "workspaceOnly"),
        ("ls; git reset --hard", "git reset --hard", "risky operation"),
        ("ls ${PWD}", "${PWD}", "unsupported syntax"),
        ("whoami; ls ..; poweroff", "poweroff", "blocked in every mode"),
        ("ls \x1b[2J", "\\x1b", "invalid command"),
    ],
)
def test_the_reason_names_the_rule_and_the_part(command, part, rule_in_words):
    assert f"({rule_in_words}): “{part}”" in judge_command(command, SUPPORT).reason


@pytest.mark.parametrize("command", ["", " \t\n", "ls\0", "ls\rls", "ls \u202etxt", "l\u200bs", "ls \ud800"])
def test_blank_and_invisible_input_is_invalid(command):
    judgement = judge_command(command, POLICIES["full"])
    assert (judgement.verdict, judgement.rule, judgement.script) == ("deny", "invalid", "")


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("ls " + "a" * MAX_LENGTH, "20,000 characters"),
        ("ls" + " a" * 6_000, "5,000 words"),
        ("ls" + " {1..200}" * 100, "5,000 words"),
        ("ls " + "{a,b}" * 30, "200 words"),
        ("ls " + "a?" * 200, "300 characters"),
        ("ls {1..999999999}", "200 words"),
        ("nice " * 50 + "ls", "8 programs deep"),
        ("; ".join(f"cd d{n}" for n in range(20)), "change of folder"),
    ],
    ids=lambda text: text[:20],
)
def test_a_command_past_a_limit_is_refused_with_the_limit(command, limit):
    judgement = judge_command(command, POLICIES["full"])
    assert judgement.verdict == "deny"
    assert limit in judgement.reason
    assert len(judgement.reason) < 400


def test_interpreters_and_network_programs_are_known_by_any_of_their_names():
    assert all(map(runs_any_code, ["python3", "python3.12", "/usr/bin/node", "bash", "npx", "awk"]))
    assert all(map(reaches_the_network, ["curl", "/usr/bin/wget", "ssh", "git", "pip3", "clawhub"]))
    assert not any(runs_any_code(name) or reaches_the_network(name) for name in ["ls", "sha256sum", "jq", ""])


def test_completion_offers_every_program_of_the_presets_and_none_that_is_blocked():
    assert set(PERSONAL_ASSISTANT.rules.safe_bins) <= set(KNOWN_PROGRAMS)
    assert not {"reboot", "mkfs", "eval"} & set(KNOWN_PROGRAMS)
