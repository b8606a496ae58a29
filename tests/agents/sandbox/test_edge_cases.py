"""Unusual commands, files and back-end failures."""

import threading

from agents.models.policies import in_force
from agents.sandbox import backends
from agents.sandbox.backends import missing_bins
from agents.sandbox.base import Unavailable
from agents.sandbox.guest import loader
from tests.stack import eventually


def test_an_agent_gets_the_openclaw_reports_in_a_pipeline(use, agent):
    piped = use("exec", command="openclaw status --json | jq -r .agent && openclaw config get tools.none")
    other = use("exec", command="openclaw --version")

    assert (piped.data["stdout"], piped.data["exit_code"]) == ("tea-house-support\n", 1)
    assert (other.data["exit_code"], "answers only" in other.data["stderr"]) == (127, True)
    assert "openclaw" not in missing_bins(in_force(agent).policy, backends.probe())


def test_a_command_starts_in_the_folder_it_names_or_not_at_all(use):
    use("write", path="site/a", content="")

    assert use("exec", command="pwd", workdir="site").data["stdout"] == "/workspace/site\n"
    assert "no folder /workspace/sight" in use("exec", command="pwd", cwd="sight").summary
    assert "inside /workspace" in use("exec", command="pwd", workdir="/etc").summary


def test_git_commits_without_being_set_up(python):
    assert (
        python("import os; os.system('git init -q && git commit --allow-empty -m one')").data["stderr"] == ""
    )


def test_a_container_that_is_full_of_processes_says_so():
    assert "limit of processes" in loader.answer("def start(): raise BlockingIOError", "start", {})["error"]


def test_odd_files_are_read_and_searched(use, python):
    files = {"-": "tea", "log": "1%\r9%\ntea\n\0", "src/Ha\u0300.md": "GIF89a\rtea\nend"}
    python(f"import os; os.mkdir('src')\nfor n, t in {files!a}.items(): open(n, 'w').write(t)")

    assert use("grep", pattern="tea", path="-").data["text"] == "-:1: tea"
    assert use("grep", pattern="tea", path="log").data["text"] == "log:2: tea"
    for glob in ("./src/*", "/workspace/src/**"):
        assert use("grep", pattern="tea", include=glob).summary == "Found 1 match."
    assert use("read", filePath="src/H\u00e0.md", offset=2).data["text"] == "end"
    assert "Not a directory" in use("write", path="log/a", content="").summary


def test_a_back_end_that_hangs_holds_up_nobody_who_has_an_earlier_answer(backend, monkeypatch):
    for name, value in {"_probes": {}, "PROBE_CACHE_SECONDS": 0, "REPROBE_WAIT_SECONDS": 0}.items():
        monkeypatch.setattr(backends, name, value)
    earlier, released = backends.probe(), threading.Event()

    def hang(spec):
        released.wait(30)
        raise Unavailable("It hung.")

    monkeypatch.setattr(backend, "start", hang)

    assert [backends.probe(), backends.probe()] == [earlier, earlier]
    released.set()
    eventually(lambda: backends.unavailable_reason() == "It hung.")
