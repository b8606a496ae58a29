"""Stdio MCP servers, in real containers."""

import json
import socket
from pathlib import Path

import psutil
import pytest

from agents.connectors import connections
from agents.models import Connection
from agents.sandbox import backends
from console.changes import SYSTEM
from console.errors import Refusal
from console.home import Home
from tests.agents.openclaw.test_views import everything_stored
from tests.servers import models

KEY = "stdio-key-4711"
COMMAND = "python3 -c \"import os; exec(os.environ['SOURCE'])\""
SOURCE = Path(models.__file__).with_name("mcp_stdio.py").read_text()


@pytest.fixture
def add(connect, servers):
    def add(command=COMMAND, **typed):
        environment = json.dumps({"SOURCE": SOURCE, "API_KEY": KEY})
        added.append(
            connect("mcp_stdio", {"command": command, "environment": environment, **typed}, name="box")
        )
        return added[-1]

    added, backend = [], backends.get_backend()  # Bubblewrap. The engine's fixture clears its own.
    yield add
    for each in added:
        backend.discard(container_of(each))


@pytest.fixture
def probe(call):
    return lambda **arguments: json.loads(call("box__probe", arguments, by=None).data["result"])


def container_of(connection):
    return f"keepword_mcp_{connection.uid.hex}"


@pytest.mark.parametrize("backend", ["servers", "docker"])
def test_a_server_keeps_running_in_its_own_container_and_comes_back(
    request, backend, add, call, probe, tmp_path, django_capture_on_commit_callbacks
):
    request.getfixturevalue(backend)
    connection = add()
    assert connections.test(connection) == "It answers, and offers 1 tool."
    assert probe(path=str(tmp_path)) == {"calls": 1, "key": "[hidden]", "sees": False, "reaches": False}
    assert not any(KEY in str(each.info) for each in psutil.process_iter(["cmdline"]))

    died = call("box__probe", {"do": "die"}, by=None)
    assert died.status == "unknown"
    assert "Giving up on [hidden]" in died.summary
    assert probe(path="kept") == {"calls": 1, "key": "[hidden]", "sees": True, "reaches": False}
    assert not any(KEY in row for row in everything_stored())

    with django_capture_on_commit_callbacks(execute=True):
        connections.remove(SYSTEM, connection)
    assert backends.get_backend().readings([container_of(connection)]) == {}


def test_only_an_admin_gives_the_network_and_only_to_the_command_shown(add, probe, call, signed_in):
    connections.test(add())
    url, shown = "/shops/tea-house/connections/box/network", Connection.objects.get().settings["command"]
    admin = signed_in("admin")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        assert signed_in("operator").post(url, {"on": "", "command": shown}).status_code == 403
        assert "command changed" in admin.post(url, {"on": "", "command": "other"}, follow=True).text
        assert not probe(port=port)["reaches"]
        admin.post(url, {"on": "", "command": shown})
        assert probe(port=port)["reaches"]
        admin.post(url, {"off": ""})
        assert not probe(port=port)["reaches"]

    Connection.objects.update(settings=Connection.objects.get().settings | {"seconds": 2})
    assert call("box__probe", {"do": "hang"}, by=None).status == "unknown"


def test_without_its_program_or_a_back_end_nothing_runs(add, settings, tmp_path, monkeypatch):
    connection = add("no-such-program")
    with pytest.raises(Refusal, match="“no-such-program” cannot start in its container: No such file"):
        connections.test(connection)
    monkeypatch.setattr(backends, "get_backend", lambda: backends.Bubblewrap(Home(tmp_path)))
    with pytest.raises(Refusal, match="KEEPWORD_DOCKER_URL"):
        connections.test(connection)
