"""`keepword up` as a person runs it. Starts are slow, so the tests share one stack, in order."""

import json
import os
import signal
import socket
import stat
import subprocess
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.stack import KEEPWORD, Stack, eventually, free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own_stack():
    """A stack that tests may kill, in a home whose path is too long for a socket."""
    with Stack(home_name="cửa hàng, " + "long " * 20 + "home") as stack:
        yield stack


def healthz(stack):
    with closing(HTTPConnection("127.0.0.1", stack.port, timeout=30)) as web:
        web.request("GET", "/healthz")
        response = web.getresponse()
        return response.status, json.load(response)


def living():
    """The parent of each process that has not ended."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(path.parent.name)] = int(parent)
    return parents


def descendants(pid, parents=None):
    parents = parents or living()
    children = {child for child, parent in parents.items() if parent == pid}
    return children.union(*(descendants(child, parents) for child in children))


def child_running(stack, words):
    children = [pid for pid, parent in living().items() if parent == stack.process.pid]
    (pid,) = [pid for pid in children if words in Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")]
    return pid


def refusal(home, port, **environment):
    """The one line that `up` fails with."""
    environment = {**os.environ, "KEEPWORD_HOME": str(home), **environment}
    command = [*KEEPWORD, "up", "--port", str(port)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    return line


def test_a_ready_stack_is_healthy_and_prints_its_address_and_sign_ins(own_stack):
    assert healthz(own_stack)[0] == 200
    assert f"ready at {own_stack.url}" in own_stack.output
    assert {"operator", "merchant", "auditor"} <= own_stack.sign_ins.keys()


def test_no_log_holds_a_password(own_stack):
    logs = "".join(log.read_text() for log in own_stack.home.logs.iterdir())
    assert own_stack.sign_ins["operator"].password not in logs


def test_only_the_owner_reaches_the_sockets(own_stack):
    assert stat.S_IMODE(own_stack.home.sockets.stat().st_mode) == 0o700


def test_other_commands_know_the_port(own_stack):
    script = "from django.conf import settings; print(settings.PUBLIC_URL)"
    assert own_stack.run("shell", "--no-imports", "-c", script).stdout.strip() == own_stack.url


def test_a_second_up_is_refused_and_harms_nothing(own_stack):
    assert f"already running from {own_stack.home.root}, at {own_stack.url}" in refusal(
        own_stack.home.root, free_port()
    )
    assert healthz(own_stack)[0] == 200


def test_a_killed_worker_is_reported_and_restarted(own_stack):
    os.kill(child_running(own_stack, "worker turns"), signal.SIGKILL)
    eventually(lambda: healthz(own_stack)[0] == 503)
    assert healthz(own_stack)[1]["workers"] == {"turns": False, "ingest": True}
    eventually(lambda: healthz(own_stack)[0] == 200)
    assert "worker-turns stopped (signal 9); restarting" in own_stack.output


def test_killed_servers_come_back_and_the_workers_find_them(own_stack):
    os.kill(child_running(own_stack, "valkey-server"), signal.SIGKILL)
    os.kill(child_running(own_stack, "bin/postgres"), signal.SIGKILL)
    eventually(lambda: not any(healthz(own_stack)[1][part] for part in ("database", "broker")))
    eventually(lambda: healthz(own_stack)[0] == 200)


def test_kill_9_leaves_no_orphan_and_the_next_start_ignores_a_recycled_pid(own_stack):
    family = descendants(own_stack.process.pid)
    own_stack.process.kill()
    own_stack.process.wait()
    eventually(lambda: not family & living().keys())
    for lock in (
        *own_stack.home.database.glob("*/postmaster.pid"),
        *own_stack.home.sockets.glob(".*.lock"),
    ):
        lock.write_text("\n".join([str(os.getpid()), *lock.read_text().split("\n")[1:]]))
    own_stack.start()
    assert healthz(own_stack)[0] == 200


def test_sigterm_stops_everything_in_good_order(own_stack):
    family = descendants(own_stack.process.pid)
    own_stack.stop()
    assert own_stack.process.returncode == 0
    assert not family & living().keys()
    assert (
        "database system is shut down" in (own_stack.home.logs / "database.log").read_text().splitlines()[-1]
    )
    assert not own_stack.home.sockets.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM], ids=lambda s: s.name)
def test_a_signal_to_make_alone_stops_a_stack_that_is_still_starting(tmp_path, number):
    (tmp_path / "Makefile").write_text(f"run:\n\t@exec '{KEEPWORD[0]}' -m console up --port {free_port()}\n")
    with subprocess.Popen(
        ["make", "--file", tmp_path / "Makefile"],
        env={**os.environ, "KEEPWORD_HOME": str(tmp_path / "home")},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # We may be under nohup ourselves.
    ) as make:
        next(line for line in make.stdout if "Creating the database" in line)
        family = descendants(make.pid)
        make.send_signal(number)
        printed = make.communicate(timeout=60)[0]
    assert "Stopped" in printed
    assert not family & living().keys()


def test_a_busy_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Port {port} is in use" in refusal(tmp_path, port)


@pytest.mark.parametrize("port", ["http", "65536"])
def test_a_bad_port_is_refused(tmp_path, port):
    assert f"'{port}' is not a port" in refusal(tmp_path, port)


def test_a_home_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot write to" in refusal(tmp_path / "file" / "home", free_port())


def test_a_sockets_folder_that_leads_elsewhere_is_refused(tmp_path_factory):
    home = tmp_path_factory.mktemp("h")
    (home / "run").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    assert "is not a folder of your own" in refusal(home, free_port())


def test_a_failed_download_is_reported_and_installs_nothing(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{closed.getsockname()[1]}/mirror"
        line = refusal(tmp_path, free_port(), XDG_CACHE_HOME=str(tmp_path), KEEPWORD_CONDA_CHANNEL=mirror)
    assert "Could not download" in line
    assert not list(tmp_path.glob("keepword/*/bin"))
