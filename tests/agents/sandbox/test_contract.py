"""Behaviour that every back end must have, tested through the tools."""

import socket
import time

import pytest

from agents.models import Container
from agents.policy.presets import PERSONAL_ASSISTANT
from agents.runtime.agent_settings import Profile, create_agent
from agents.sandbox import backends, controls, monitoring
from agents.sandbox.base import ContainerSpec, Limits, NotRunning
from agents.sandbox.requests import Probe, send
from agents.sandbox.skills import installer
from console.changes import SYSTEM
from tests.agents.sandbox.skills.samples import add
from tests.stack import eventually

REACH = """
import socket
try:
    socket.create_connection(("127.0.0.1", {port}), 2)
    print("reached")
except OSError:
    print("unreachable")
"""
FIND = """
import os
for folder, folders, files in os.walk("/"):
    folders[:] = [each for each in folders if folder != "/" or each not in ("proc", "sys", "usr", "opt")]
    for name in files:
        if name in {names!r} or name.startswith(".s.PGSQL"):
            print(os.path.join(folder, name))
print(os.path.exists({marker!r}))
"""


@pytest.fixture(params=["embedded", "docker"])
def backend(request):
    return request.getfixturevalue(request.param)


def reading(backend, agent):
    return backend.readings([agent.full_name]).get(agent.full_name)


def test_a_script_sees_no_outside_file_no_other_workspace_and_no_loopback(python, use, shop, tmp_path):
    marker = tmp_path / "marker"
    marker.write_text("outside")
    other = create_agent(SYSTEM, shop, "other", Profile(name="Other"), preset=PERSONAL_ASSISTANT)
    assert use("write", to=other, path="theirs", content="x").status == "succeeded"
    use("write", path="ours", content="x")
    names = ["ours", "theirs", "marker", "signing.pem", "valkey.sock", "containers.sock"]

    assert python(FIND.format(names=names, marker=str(marker))).data["stdout"] == "/workspace/ours\nFalse\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert python(REACH.format(port=server.getsockname()[1])).data["stdout"] == "unreachable\n"


def test_a_command_has_no_capabilities_a_clean_environment_and_a_read_only_system(python):
    printed = python(
        "import os\n"
        "status = dict(line.split(':\\t') for line in open('/proc/self/status'))\n"
        "print(*(int(status[each], 16) for each in ('CapEff', 'CapPrm', 'NoNewPrivs')), os.getuid())\n"
        "print([os.access(each, os.W_OK) for each in ('/', '/usr/bin', '/etc', '/workspace', '/tmp')])\n"
        "print(*os.environ)"
    ).data["stdout"]
    powers, writable, environment = printed.splitlines()

    assert (powers, writable) == ("0 0 1 1000", "[False, False, False, True, True]")
    known = "HOME HOSTNAME LANG OLDPWD PATH PWD SHLVL TERM TERMINFO_DIRS USER LOGNAME _ container"
    assert set(environment.split()) <= set(known.split())


def test_the_workspace_outlasts_a_restart_and_scratch_space_does_not(python, use, agent):
    python("for name in 'kept', '/tmp/lost': open(name, 'w').write('x')")

    controls.restart(SYSTEM, agent)

    assert python("import os; print(os.listdir('/tmp'), open('kept').read())").data["stdout"] == "[] x\n"


def test_tmux_and_other_processes_outlive_their_command(python, use):
    python("import os; os.system('tmux new-session -d -s work \"echo still-here; sleep 600\"')")
    chatty = "while :; do echo on; date +%N > tick; sleep 0.05; done"
    python(f"import subprocess; subprocess.Popen({chatty!r}, shell=True)")

    assert eventually(
        lambda: "still-here" in use("exec", command="tmux capture-pane -p -t work").data["stdout"]
    )
    first = eventually(lambda: use("read", path="tick").data.get("text"))
    assert eventually(lambda: use("read", path="tick").data["text"] not in ("", first))


SKILLS = """
import os, subprocess
top = "/keepword/skills"
subprocess.run([f"{top}/greet/bin/hello"])
print(os.listdir("/keepword"), sorted(os.listdir(top)), sorted(os.listdir(f"{top}/greet")))
for change in (
    lambda: open(f"{top}/greet/SKILL.md", "a"),
    lambda: os.chmod(f"{top}/greet/SKILL.md", 0o777),
    lambda: os.mkdir(f"{top}/new"),
    lambda: os.rename(top, "/keepword/moved"),
):
    try:
        change()
    except OSError:
        continue
    print("changed")
"""


def test_skills_are_read_only_and_its_own_and_change_while_it_runs(python, use, shop, agent):
    add(create_agent(SYSTEM, shop, "other", Profile(name="Other")), "theirs")
    add(agent, "greet", files={"bin/hello": "#!/bin/sh\necho one", "old": ""})
    held = "['skills'] ['greet', 'session-logs', 'summarize', 'tmux', 'weather'] ['SKILL.md', 'bin', 'old']\n"
    assert python(SKILLS).data["stdout"] == f"one\n{held}"
    started = Container.objects.get(agent=agent).started_at

    add(agent, "greet", files={"bin/hello": "#!/bin/sh\necho two"}, overwrite=True)
    installer.switch(SYSTEM, agent, "weather", on=False)

    held = held.replace(", 'weather'", "").replace(", 'old'", "")
    assert use("exec", command="python3 script.py").data["stdout"] == f"two\n{held}"
    assert Container.objects.get(agent=agent).started_at == started


def test_a_timeout_ends_the_whole_tree_and_nothing_else(python, use, backend, agent):
    python("import subprocess as s; s.Popen(['sleep', '601'], stdout=s.DEVNULL, stderr=s.DEVNULL)")
    hung = python(
        "import os, signal, time\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "print('started', flush=True)\n"
        "if not os.fork():\n"
        "    os.setsid()\n"
        "    os.fork() and os._exit(0)\n"
        "time.sleep(600)",
        timeout=1,
    )

    assert (hung.status, hung.data["exit_code"], hung.data["stdout"]) == ("failed", 124, "started\n")
    assert "timed out after 1 s" in hung.summary
    assert eventually(lambda: reading(backend, agent).processes == 2)
    assert Container.objects.get().restarts == 0


def test_endless_output_is_ended_and_cut(python, use):
    flood = python("while True: print('y' * 99)")

    assert flood.status == "failed"
    assert "over 64 MB" in flood.summary
    assert 40_000 < len(flood.data["stdout"]) <= 50 * 1024
    assert use("exec", command="echo well").data["stdout"] == "well\n"


def test_a_command_that_freezes_its_runner_costs_the_container_a_restart(python, use, monkeypatch):
    monkeypatch.setattr("agents.sandbox.requests.GRACE_SECONDS", 1)
    use("write", path="script.py", content=FREEZE)

    assert use("exec", command="python3 script.py", timeout=1).status == "unknown"
    assert Container.objects.get().restarts == 1
    monkeypatch.undo()
    assert use("exec", command="echo well").data["stdout"] == "well\n"


FREEZE = """
import os, signal, time
parent = os.getppid()
while b"-I" not in open(f"/proc/{parent}/cmdline", "rb").read():
    parent = int(open(f"/proc/{parent}/stat").read().split()[3])
os.kill(parent, signal.SIGSTOP)
time.sleep(600)
"""


def test_the_limits_that_are_reported_hold(python, settings):
    settings.CONTAINER_MEMORY_MB, settings.CONTAINER_PROCESSES = "200", "20"
    enforced = backends.probe().enforced

    assert "200 MB" in enforced.memory
    assert python("print(len(b'x' * 100_000_000))").status == "succeeded"
    assert python("print(len(b'x' * 400_000_000))").status == "failed"
    many = python(
        "import subprocess\nfor each in [subprocess.Popen(['sleep', '1']) for _ in range(30)]: each.wait()"
    )
    assert (many.status == "failed") is (enforced.processes == "20")


def test_readings_follow_what_runs(python, backend, agent):
    python(
        "import os, time\n"
        "held = b'x' * 80_000_000\n"
        "while time.process_time() < 0.5: pass\n"
        "open('big', 'wb').write(held[:3_000_000])\n"
        "os.fork() or time.sleep(600)"
    )
    eventually(lambda: reading(backend, agent).processes >= 2)
    time.sleep(0.2)
    monitoring.check_containers()
    monitoring.measure_disks()
    container = Container.objects.get()

    assert container.cpu_seconds >= 0.45
    assert 80e6 < container.memories[-1] < 200e6
    assert 3e6 <= container.disk < 4e6
    assert not container.is_stale


def test_a_stopped_container_has_no_reading_and_takes_no_request(backend):
    backend.start(ContainerSpec("tea-house-spare", Limits(1, 256, 64)))
    assert "python3" in send(backend, "tea-house-spare", Probe()).programs

    for _ in range(2):
        backend.stop("tea-house-spare")

    assert backend.readings(["tea-house-spare"]) == {}
    with pytest.raises(NotRunning):
        send(backend, "tea-house-spare", Probe())


def test_the_network_is_there_only_once_it_is_turned_on(python, agent):
    where = "import os; print(len(open('/proc/net/dev').readlines()) - 2)"
    closed = int(python(where).data["stdout"])

    controls.set_network(SYSTEM, agent, True)

    assert int(python(where).data["stdout"]) > closed
