import pytest

from tests.servers.models import call
from tests.servers.web import Site


@pytest.fixture
def site(settings):
    with Site() as server:
        settings.WEB_PRIVATE_HOSTS = [server.host]
        yield server


@pytest.fixture
def use(model, say):
    """The result of a staff turn in which the model makes this call."""

    def use(tool, /, **arguments):
        model.script = [call(tool, **arguments)]
        return say("Do it", customer=None, conversation=str(len(model.requests))).results[0]

    return use
