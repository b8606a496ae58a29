"""A pytest plugin for the real parts: the servers, and a whole stack."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection

from agents.sandbox.bubblewrap.supervisor import start_process
from console.embedded import postgres, programs
from console.embedded.locks import lock_home
from console.embedded.supervisor import Supervisor
from console.home import Home
from tests.servers.model_vendors import MODELS
from tests.servers.sheets import Google

# A test that uses one of these fixtures is marked `slow`, and runs in one process with the rest of its group.
SLOW_GROUPS = {
    "stack": {"stack", "browser"},
    "upgrade": {"released"},
    "up": {"own_stack"},
    "engine": {"engine", "docker"},
}
# Tests under these paths are marked `slow` too: they start servers or sandboxes, or fuzz.
SLOW_PATHS = (
    "tests/agents/api/mcp/",
    "tests/agents/channels/test_contract.py",
    "tests/agents/channels/test_discord.py",
    "tests/agents/channels/test_discord_sales.py",
    "tests/agents/channels/test_meta.py",
    "tests/agents/channels/test_telegram.py",
    "tests/agents/channels/test_zalo.py",
    "tests/agents/connectors/",
    "tests/agents/llm/test_providers.py",
    "tests/agents/runtime/test_signer_daemon.py",
    "tests/agents/sandbox/",
    "tests/agents/scenarios/",
    "tests/agents/store/test_concurrent_sales.py",
    "tests/audit/test_broken_chains.py",
    "tests/console/test_machines.py",
    "tests/knowledge/documents/",
    "tests/knowledge/pipeline/",
    "tests/knowledge/sources/",
    "tests/knowledge/test_embedding.py",
    "tests/parsers/",
    "tests/test_query_counts.py",
)
KEEPWORD = [sys.executable, "-m", "console"]
SIGN_IN = re.compile(r"^ +(\w+) +(\S+@\S+) +(\S+)$", re.MULTILINE)
ADD_AGENT = """
from agents.runtime.agent_settings import Profile, create_agent
from agents.policy.presets import PRESETS
from console import installation
from console.changes import SYSTEM
from console.models import Installation, Shop

installation.set_private_hosts(SYSTEM, [*Installation.get().private_hosts, *{hosts!r}])
for slug, provider, name, url, key in {agents!r}:
    profile = Profile(name=slug.title(), provider=provider, model_name=name, model_url=url)
    create_agent(SYSTEM, Shop.objects.get(slug="demo"), slug, profile, key, PRESETS[{preset!r}])
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(check, seconds=60):
    """Returns the first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.05)
    return value


@dataclass(frozen=True)
class SignIn:
    email: str
    password: str


class Stack:
    """A real `keepword up` on its own home and port: `with Stack(KEEPWORD_MODEL="...") as stack`."""

    def __init__(self, home_name="home", command=KEEPWORD, **environment):
        self.command = command
        self._folder = tempfile.TemporaryDirectory(prefix="keepword-stack-")
        self._output = Path(self._folder.name, "output")
        self.home = Home(Path(self._folder.name, home_name).resolve())
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {**os.environ, "KEEPWORD_HOME": str(self.home.root), **environment}
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    @property
    def output(self):
        """All that `up` has printed since it was last started."""
        return self._output.read_text()

    @property
    def sign_ins(self):
        """The sign-ins that `up` printed, by role."""
        return {role: SignIn(email, password) for role, email, password in SIGN_IN.findall(self.output)}

    @cached_property
    def operator_key(self):
        return self.run("apikey", "create", "--shop", "demo", "--role", "operator").stdout.strip()

    def add_agent(self, slug, model, preset="customer_service", also_allow=None):
        """Adds a demo shop agent that asks this scripted model. `also_allow` is another private host."""
        self.add_agents({slug: model}, preset, also_allow)

    def add_agents(self, models, preset="customer_service", also_allow=None):
        hosts = [*(model.host for model in models.values()), *filter(None, [also_allow])]
        agents = [
            (slug, model.vendor or "openai", MODELS.get(model.vendor, "scripted"), model.url, model.key)
            for slug, model in models.items()
        ]
        script = ADD_AGENT.format(agents=agents, hosts=hosts, preset=preset)
        self.run("shell", "--no-imports", "--command", script)

    def start(self, until="Press Ctrl-C"):
        """Starts `up`, and returns once it has printed `until`, which by default means that it is ready."""
        with self._output.open("w") as output:
            command = [*self.command, "up", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.environment, stdout=output, stderr=output)
        eventually(lambda: until in self.output or self.process.poll() is not None, seconds=300)
        assert until in self.output, self.output

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)

    def run(self, *arguments, check=True, **options):
        """Runs a `keepword` command against this stack, and returns the completed process."""
        command = [*self.command, *map(str, arguments)]
        options = {"env": self.environment, "text": True, "timeout": 300, **options}
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == 0 or not check, done.stderr
        return done


@pytest.fixture(scope="session")
def servers():
    """PostgreSQL, Valkey and the keeper of sandboxes, in the home of this test run."""
    home = settings.HOME
    with lock_home(home), Supervisor(home.logs, print) as supervisor:
        programs.install(supervisor)
        start_process(supervisor, home, programs.folder())
        programs.start_broker(supervisor, home)
        postgres.start(supervisor, home, durable=False)
        yield


@pytest.fixture(scope="session")
def django_db_setup(servers, django_db_setup):
    """Extends pytest-django's fixture: starts the servers first, and empties tables faster after a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(connection.ops), "sql_flush", _delete_statements)
        yield


def _delete_statements(_operations, _style, tables, **_):
    """Replaces Django's TRUNCATE, which makes new files for every table and index, with DELETE.

    As a replica the session fires no trigger, so foreign keys and append-only receipts do not object.
    Django's content types and permissions never change, and would only be created again.
    """
    emptied = set(tables) - {"django_content_type", "auth_permission"}
    return ["SET LOCAL session_replication_role = replica", *(f'DELETE FROM "{table}"' for table in emptied)]


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Skips dropping the test database: that fails while a thread is connected, and the server goes too."""
    return True


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One `keepword up` shared by many tests, so leave it running. Its database is not that of `db`."""
    with Google() as google:
        key = google.issue_key(tmp_path_factory.mktemp("google") / "key.json")
        with Stack(KEEPWORD_GOOGLE_URL=google.url, KEEPWORD_GOOGLE_CREDENTIALS=str(key)) as running:
            running.google = google
            yield running


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Marks the slow tests and puts them first. Processes take those by group, and the rest by file."""
    for item in items:
        group = _slow_group(item)
        if group or item.nodeid.startswith(SLOW_PATHS):
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(group or f"{item.path.parent.name}.{item.path.stem}"))
    yield
    items.sort(key=lambda item: [*SLOW_GROUPS, None].index(_slow_group(item)))


@pytest.hookimpl(trylast=True)  # After the fixtures that still need the stack.
def pytest_runtest_teardown(item, nextitem):
    """Stops the shared stack after its last test, since it would take processor time from the others."""
    if "stack" in (item.funcargs or ()) and nextitem and _slow_group(nextitem) != "stack":
        item.funcargs["stack"].stop()


def _slow_group(item):
    used = {*item.fixturenames, *map(str, item.callspec.params.values() if hasattr(item, "callspec") else ())}
    return next((group for group, fixtures in SLOW_GROUPS.items() if used & fixtures), None)
