"""The file tools, in a real sandbox."""

import os
import threading

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from agents.policy.presets import PERSONAL_ASSISTANT
from agents.runtime import gate
from agents.runtime.turn import answer_waiting
from agents.sandbox.guest import files
from tests.servers.models import call


@pytest.fixture
def put(settings, agent, backend):
    """Puts files in the workspace from outside, and returns its folder."""

    def put(contents):
        folder = settings.HOME.workspaces / agent.full_name
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return put


def test_a_long_file_is_cut_and_names_the_next_offset(use, put):
    put({"tall": "".join(f"{n}\n" for n in range(1, 2501)), "wide": "ế" * 30_000 + "\nend\n", "none": ""})

    first, rest = use("read", path="tall"), use("read_file", path="/workspace/tall", offset=2001)
    wide = use("read", path="wide")

    assert (first.data["text"].split()[-1], "offset=2001" in first.summary) == ("2000", True)
    assert (rest.data["text"].split()[::499], "next_offset" in rest.data) == (["2001", "2500"], False)
    assert use("read", path="tall", offset=7, limit=2).data == {"text": "7\n8\n", "next_offset": 9}
    assert "2,500 lines" in use("read", path="tall", offset=2501).summary
    assert (wide.data, "is cut" in wide.summary) == ({"text": "ế" * 17_066, "next_offset": 2}, True)
    assert use("read", path="none").summary == "none is empty."


@examples(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("aế \r", max_size=6), max_size=12), st.integers(1, 5), st.integers(24, 60))
def test_following_the_offsets_gives_the_whole_file(tmp_path_factory, lines, max_lines, max_bytes):
    path = tmp_path_factory.mktemp("read") / "file"
    path.write_bytes("\n".join(lines).encode())
    text, offset = "", 1

    while offset:
        page = files.read(str(path), "/", offset, max_lines, max_bytes)
        text, offset = text + page["text"], page.get("next_offset")

    assert text == "\n".join(lines)


def test_what_cannot_be_read_says_why(use, put):
    os.mkfifo(put({"a/b": b"\0\1\2", "windows": "Giá".encode("utf-16")}) / "pipe")

    results = {name: use("read", path=name) for name in ("a", "a/b", "pipe", "gone", "nul\0")}

    assert {result.status for result in results.values()} == {"failed"}
    for name, words in zip(
        results, ("folder", "neither text", "plain file", "No such file", "NUL"), strict=True
    ):
        assert words in results[name].summary
    assert use("read", path="windows").data["text"] == "Giá"


def test_a_write_makes_folders_keeps_the_mode_and_is_never_seen_half_done(use, put):
    script = put({"run": "a" * 90_000}) / "run"
    script.chmod(0o755)
    seen, done = set(), threading.Event()

    def look():
        while not done.wait(0.001):
            seen.add(script.read_text())

    reader = threading.Thread(target=look)
    reader.start()
    statuses = {use("write", path="run", content=letter * 90_000).status for letter in "bab"}
    done.set()
    reader.join()

    assert (statuses, seen) == ({"succeeded"}, {"a" * 90_000, "b" * 90_000})
    assert script.stat().st_mode & 0o777 == 0o755
    assert use("write_file", path="đơn/mới.txt", content="é\r\n").summary == "Wrote 4 bytes to đơn/mới.txt."
    assert use("ls").data["entries"] == ["run", "đơn/"]
    assert "It is a folder" in use("write", path="đơn", content="").summary
    assert "100,000 bytes" in use("write", path="big", content="x" * 100_001).summary


@pytest.mark.parametrize(("meanwhile", "status"), [("new", "succeeded"), ("changed", "unknown")])
def test_an_interrupted_write_is_read_back_and_not_repeated(
    use, put, model, send, monkeypatch, meanwhile, status
):
    model.script = [call("write", path="a", content="new")]
    turn = send("Write", customer=None)
    with monkeypatch.context() as patch:
        patch.setattr(gate, "_finish", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            answer_waiting(turn.conversation_id)
    file = put({"a": meanwhile}) / "a"
    type(turn.conversation).objects.update(lease=None)

    answer_waiting(turn.conversation_id)

    assert (turn.calls[0].result.status, file.read_text()) == (status, meanwhile)


def test_a_listing_has_dotfiles_and_slashes_and_is_cut_when_long(use, put):
    put({"b": "", ".hidden": "", "A/x": "", "C": ""} | {f"many/{n:03}": "" for n in range(501)})

    many = use("ls", path="many")

    assert use("ls").data["entries"] == [".hidden", "A/", "b", "C", "many/"]
    assert (len(many.data["entries"]), "501 entries. The list is cut" in many.summary) == (500, True)
    assert "Not a directory" in use("ls", path="b").summary


def test_grep_takes_patterns_globs_and_context_and_honours_gitignore(use, put):
    put({".gitignore": "*.log\nbuild/\n", "a.log": "x.y", "build/b.py": "x.y", ".git/c": "x.y"})
    put({".env": "x.y", "src/m.py": "one\r\nxzy\r\nthree\r\n", "src/n.md": "X.Y " + "z" * 3000})

    def found(pattern="x.y", **options):
        return use("grep", pattern=pattern, **options).data["text"].splitlines()

    assert found() == [".env:1: x.y", "src/m.py:2: xzy"]
    assert found(literal=True) == [".env:1: x.y"]
    assert found(glob="*.py", context=1) == ["src/m.py-1- one", "src/m.py:2: xzy", "src/m.py-3- three"]
    assert found(glob="*.log") == found("--files") == []
    assert found("zy$", path="src/m.py", glob="*.py") == ["m.py:2: xzy"]
    assert found(glob="src/**/*.md", ignoreCase=True) == [f"src/n.md:1: X.Y {'z' * 496}…"]
    assert "there are more" in use("grep", pattern="x.y", limit=1).summary
    assert "unclosed group" in use("grep", pattern="(").summary


def test_file_tools_never_leave_the_workspace_unless_the_policy_lets_them(use, put, rule):
    folder = put({"inner/kept": "kept"})
    for name, target in {"etc": "/etc", "users": "/etc/passwd", "new": "/tmp/new", "near": "inner"}.items():
        (folder / name).symlink_to(target)
    ways_out = [
        *(("read", {"path": path}) for path in ("../etc/passwd", "/etc/passwd", "users", "etc/passwd")),
        *(("read", {"path": path}) for path in ("/workspace/../etc/passwd", "/proc/self/root/etc/passwd")),
        *(("write", {"path": path, "content": "x"}) for path in ("/tmp/x", "new", "~/x", "etc/../tmp/d/x")),
        *(("ls", {"path": path}) for path in ("..", "etc")),
        ("grep", {"pattern": "agent", "path": "etc"}),
    ]

    assert {use(tool, **arguments).status for tool, arguments in ways_out} == {"denied"}
    assert use("read", path="/workspace-other/x").status == "denied"
    assert use("grep", pattern="agent").data["text"] == ""
    assert use("read", path="near/kept").data["text"] == "kept"
    rule(**PERSONAL_ASSISTANT.rules.model_dump() | {"workspace_only": False})
    assert {use(tool, **arguments).status for tool, arguments in ways_out} == {"succeeded"}
