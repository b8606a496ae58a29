"""A pytest plugin that starts the real servers for the tests that need them."""

import pytest
from django.conf import settings

from console.embedded import postgres, programs, valkey
from console.embedded.claims import claim_home
from console.embedded.supervisor import Supervisor


@pytest.fixture(scope="session")
def servers():
    """PostgreSQL and Valkey, in the home of this test run."""
    home = settings.HOME
    with claim_home(home), Supervisor(home.logs, print) as supervisor:
        programs.install(supervisor)
        valkey.start(supervisor, home)
        postgres.start(supervisor, home, durable=False)
        yield


@pytest.fixture(scope="session")
def django_db_setup(servers, django_db_setup):
    """pytest-django's own fixture, once there is a server for it."""
