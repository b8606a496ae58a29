import pytest


@pytest.fixture
def workspace(settings, agent, embedded):
    folder = settings.HOME.workspaces / agent.full_name
    folder.mkdir(parents=True)
    return folder
