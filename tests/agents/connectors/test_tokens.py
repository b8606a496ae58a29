"""A single-use refresh token survives whatever happens while it is being spent."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError
from django.db import connection as database

from agents.connectors import connections, tokens
from agents.connectors.registry import connector_for
from agents.models import Connection
from tests.agents.connectors.cases.shopee import CASE


@pytest.fixture
def server(connect):
    with CASE.server() as server:
        connect("shopee", CASE.typed(server), server.host)
        yield server


def renew(meanwhile):
    connector = connector_for(Connection.objects.get())

    def slowly():
        granted = connector.renew()
        meanwhile()
        return granted

    return tokens.access_token(connector, slowly)


def assert_it_renews_again(server):
    server.expire_tokens()
    assert connections.test(Connection.objects.get())


def test_renewing_holds_no_pooled_connection_and_keeps_no_operator_waiting(server, connect, transactional_db):
    def edit():
        try:
            connect("shopee", CASE.typed(server), is_new=False)
        finally:
            database.close()

    def meanwhile():
        assert database.connection is None
        with ThreadPoolExecutor(1) as operator:
            operator.submit(edit).result()

    renew(meanwhile)
    assert_it_renews_again(server)


def test_the_next_token_outlasts_a_busy_database(server, monkeypatch):
    save, faults = Connection.save, [OperationalError("couldn't get a connection")]

    def flaky(*arguments, **options):
        if faults:
            raise faults.pop()
        save(*arguments, **options)

    monkeypatch.setattr("agents.connectors.tokens.PAUSE_SECONDS", 0)
    renew(lambda: monkeypatch.setattr(Connection, "save", flaky))
    assert_it_renews_again(server)


def test_a_grant_that_is_pasted_during_a_renewal_is_the_one_used(server, connect):
    server.codes.add("second-code")
    renew(lambda: connect("shopee", CASE.typed(server) | {"grant": "second-code"}, is_new=False))
    assert connections.test(Connection.objects.get())
    assert not server.codes
