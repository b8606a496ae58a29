"""Properties of every verdict, and a check that real shells read a script as it was judged."""

import shlex
import shutil
import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agents.policy.commands import grammar
from agents.policy.commands.evaluation import judge_command
from agents.policy.commands.programs import KNOWN_PROGRAMS
from agents.policy.commands.verdicts import Verdict
from agents.policy.rules import ExecMode, Policy, Rules
from tests.agents.policy.test_commands import CASES, POLICIES

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
COMMANDS = [case[3] for case in CASES]
VOCABULARY = sorted({word for command in COMMANDS for word in command.split()})
MODES = [ExecMode.FULL, ExecMode.AUTO, ExecMode.ASK, ExecMode.ALLOWLIST, ExecMode.DENY]

policies = st.sampled_from(list(POLICIES.values()))
programs = st.sampled_from(KNOWN_PROGRAMS)
arguments = st.lists(st.sampled_from(VOCABULARY), max_size=5)
commands = st.sampled_from(COMMANDS) | st.builds(lambda p, a: " ".join([p, *a]), programs, arguments)
noise = st.text("ab1 \t\n'\"\\$`{}[]()<>|&;#*?~=,.-/!^:é", max_size=25)


def strictness(command, policy):
    return list(Verdict).index(judge_command(command, policy).verdict)


@seeded
@given(commands, st.sampled_from([" ; ", " && ", " || ", " | ", "\n"]), commands, policies)
def test_joining_commands_never_weakens_a_verdict(first, joiner, second, policy):
    # Half a command can be completed by the other, and a comment swallows it.
    assume(all(judge_command(c, policy).rule != "invalid" and "#" not in c for c in (first, second)))
    joined = strictness(first + joiner + second, policy)
    assert joined >= max(strictness(first, policy), strictness(second, policy))


@seeded
@given(commands, st.sets(programs, max_size=3), st.booleans())
def test_a_tighter_policy_never_widens(command, removed, confined):
    def under(mode, bins, workspace_only):
        rules = Rules(exec_mode=mode, safe_bins=tuple(bins), workspace_only=workspace_only)
        return strictness(command, Policy(agent=rules))

    fewer = set(KNOWN_PROGRAMS) - removed - set(command.split()[:1])
    by_mode = [under(mode, fewer, confined) for mode in MODES]
    assert by_mode == sorted(by_mode)
    for mode, verdict in zip(MODES, by_mode, strict=True):
        assert under(mode, KNOWN_PROGRAMS, confined) <= verdict
        assert under(mode, fewer, False) <= verdict


QUOTINGS = [
    shlex.quote,
    lambda word: "".join(f"\\{c}" for c in word),
    lambda word: '"' + "".join(f"\\{c}" if c in '$`"\\' else c for c in word) + '"',
    lambda word: shlex.quote(word[:1]) + "''" + shlex.quote(word[1:]),
]


@seeded
@given(programs, arguments, policies)
def test_quoting_never_changes_a_verdict(program, words, policy):
    judgements = {judge_command(" ".join(map(quote, [program, *words])), policy) for quote in QUOTINGS}
    assert len({(j.verdict, j.rule, j.script) for j in judgements}) == 1


@seeded
@given(st.sampled_from(["", *(f"{p} " for p in KNOWN_PROGRAMS)]), noise | st.text(), policies)
def test_any_text_gets_a_verdict_and_one_line_of_reason(program, text, policy):
    judgement = judge_command(program + text, policy)
    assert judgement.reason.isprintable()
    assert bool(judgement.script) == (judgement.verdict != "deny")


@seeded
@given(commands | noise.map("ls {}".format), policies)
def test_a_script_judged_again_gets_the_same_verdict(command, policy):
    first = judge_command(command, policy)
    if first.script:
        again = judge_command(first.script, policy)
        assert (again.verdict, again.script) == (first.verdict, first.script)


@pytest.fixture(params=["sh", "bash", "zsh"], scope="module")
def run(request, tmp_path_factory):
    """Runs a script among a few files. Only `echo` and `printf` are ever given to it."""
    if not (shell := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    folder = tmp_path_factory.mktemp("shell")
    (folder / "d/e").mkdir(parents=True)
    for name in ("a.md", "b.md", ".hidden", "d/c.md", "d/e/f.md"):
        (folder / name).touch()

    def output(script):
        argv = [shell, *(["--emulate", "sh"] if request.param == "zsh" else []), "-c", script]
        environment = {"HOME": "/home/agent", "PATH": "/usr/bin:/bin"}
        return subprocess.run(argv, cwd=folder, env=environment, capture_output=True, text=True).stdout

    return output


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("echo *.md '*.md' *.none", "a.md b.md *.md *.none"),
        ("echo **/*.md", "d/c.md"),
        ("echo .* [^a].md", ".hidden b.md"),
        ("echo x{a,b} {08..10} '{a,b}'", "xa xb 08 09 10 {a,b}"),
        ("echo ~/a '~/a' a=~/b =ls", "/home/agent/a ~/a a=~/b =ls"),
        (r"echo 'a\nb' $'c\td' e$", "a\\nb c\td e$"),
        ("echo a &>/dev/null; echo b # c", "b"),
    ],
)
def test_shells_agree_on_a_script_where_they_differ_on_the_command(run, command, printed):
    assert run(judge_command(command, POLICIES["full"]).script) == printed + "\n"


@settings(seeded, max_examples=25)
@given(st.lists(st.text("xy \t'\"\\${}[]#=,.-!^é", max_size=12), min_size=20, max_size=20))
def test_a_shell_passes_the_very_words_that_were_judged(run, texts):
    typed = [f"printf '<%s>' x {text}" for text in texts]
    scripts = {c: script for c in typed if (script := judge_command(c, POLICIES["full"]).script)}
    words = [word.text for command in scripts for word in grammar.parse(command)[0].words[2:]]
    assert run("\n".join(scripts.values())) == "".join(f"<{word}>" for word in words)
