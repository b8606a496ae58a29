import pytest

from tests.agents.containers.conftest import backend, embedded, use  # noqa: F401


@pytest.fixture
def workspace(settings, agent, embedded):  # noqa: F811
    folder = settings.HOME.workspaces / agent.full_name
    folder.mkdir(parents=True)
    return folder
