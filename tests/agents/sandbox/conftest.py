import shutil

import pytest

from agents.policy.presets import PERSONAL_ASSISTANT
from agents.sandbox import backends
from tests.servers.models import call


@pytest.fixture
def embedded(settings, servers):
    """The bubblewrap back end. Tests share names, so each leaves no container or workspace."""
    yield backends.get_backend()
    for workspace in settings.HOME.workspaces.glob("*"):
        backends.get_backend().stop(workspace.name)
        shutil.rmtree(workspace)


@pytest.fixture
def backend(embedded):
    return embedded


@pytest.fixture
def use(backend, rule, model, say, agent):
    """`use("read", path="a")` is the result of a staff turn in which the model makes that call."""
    rule(**PERSONAL_ASSISTANT.rules.model_dump())

    def use(tool, /, to=agent, **arguments):
        model.script = [call(tool, **arguments)]
        return say("Do it", customer=None, to=to, conversation=str(len(model.requests))).results[0]

    return use


@pytest.fixture
def python(use):
    """Runs a script as an agent would: written, then started by a permitted command."""

    def python(script, **arguments):
        assert use("write", path="script.py", content=script).status == "succeeded"
        return use("exec", command="python3 script.py", **arguments)

    return python
