"""The supervisor, with small real programs."""

import pytest

from console.embedded import supervisor
from console.embedded.supervisor import Program, Stopped, Supervisor
from console.errors import Refusal


def shell(script):
    return Program("job", ["sh", "-c", script])


def test_a_program_that_cannot_start_is_named_with_its_reason_and_log(tmp_path):
    with Supervisor(tmp_path, print) as running:
        running.start(shell("echo first; echo no such table >&2; exit 3"))
        with pytest.raises(Refusal) as refusal:
            running.wait_until(lambda: False, "It")
    assert str(refusal.value) == f"job could not start (no such table). See {tmp_path}/job.log"


def test_an_earlier_run_is_not_given_as_the_reason(tmp_path):
    (tmp_path / "job.log").write_text("an old failure\n")
    with Supervisor(tmp_path, print) as running, pytest.raises(Refusal, match=r"Failed \(exit code 3\)"):
        running.run(shell("exit 3"), "Failed")


def test_a_program_that_keeps_dying_is_restarted_ever_more_slowly(tmp_path):
    lines = []
    with Supervisor(tmp_path, lines.append, should_stop=lambda: len(lines) == 2) as running:
        running.start(shell("exit 1"))
        with pytest.raises(Stopped):
            running.keep_running()
    assert "restarting it in 1 s" in lines[0]
    assert "restarting it in 2 s" in lines[1]


def test_a_program_that_will_not_stop_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "STOP_SECONDS", 0.1)
    log = tmp_path / "job.log"
    with Supervisor(tmp_path, print) as running:
        running.start(shell("trap '' TERM; echo /proc/$$; exec sleep 600"))
        running.wait_until(lambda: bool(log.read_text()), "It")
    assert not (tmp_path / log.read_text().strip()).exists()


def test_a_long_log_is_set_aside(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "MAX_LOG_BYTES", 5)
    older = tmp_path / "job.log.1"
    with Supervisor(tmp_path, print, should_stop=older.exists) as running:
        running.start(shell("echo a long line; exec sleep 600"))
        with pytest.raises(Stopped):
            running.keep_running()
    assert (older.read_text(), (tmp_path / "job.log").read_text()) == ("a long line\n", "")
