"""What every connector that speaks HTTP must do, against a stand-in that checks each request."""

import pkgutil
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from django.db import connection as database

from agents.connectors import connections
from agents.connectors.client import HttpConnector
from agents.connectors.registry import all_connectors, connector_for
from agents.models import Connection, UnknownOutcome
from audit.models import Content, Receipt
from console.errors import Refusal
from console.models import Problem
from tests.agents.connectors import cases
from tests.servers.payments import PAYMENT_PROVIDERS
from tests.servers.provider import Reply

CASES = [import_module(f"{cases.__name__}.{each.name}").CASE for each in pkgutil.iter_modules(cases.__path__)]


def only(wanted):
    return pytest.mark.parametrize(
        "case", [each for each in CASES if wanted(each)], ids=lambda each: each.kind
    )


every = only(lambda _: True)


@pytest.fixture
def server(case):
    with case.server() as server:
        yield server


@pytest.fixture
def connection(case, server, connect):
    if case.reader:
        connect(case.kind, case.reader(server), name="reader")
    return connect(case.kind, case.typed(server), server.host)


def test_every_connector_that_speaks_http_has_a_case():
    speaking = {kind for kind, each in all_connectors().items() if issubclass(each, HttpConnector)}
    assert speaking == {case.kind for case in CASES} | PAYMENT_PROVIDERS.keys()


@every
def test_it_works_and_shows_no_credential(case, server, connection, call, shop, signed_in):
    assert connections.test(connection)
    assert not server.seen("write")
    assert [call(*asked, by=None).status for asked in (case.read, case.write)] == ["succeeded", "succeeded"]
    assert case.effects(server) == 1
    connector = connector_for(Connection.objects.get(name=case.kind))
    server.play("read", *[Reply(" ".join(connector.credentials.values()).encode(), 400)] * 3)
    assert call(*case.read, by=None).status == "failed"
    kept = [*Receipt.objects.values_list("line", flat=True), *Content.objects.values_list("data", flat=True)]
    page = signed_in("operator").get(f"/shops/{shop.slug}/connections/{connection.name}/")
    seen = b"".join([*map(bytes, kept), page.content]).decode()
    assert connector.identity in seen
    assert "Test connection" in seen
    assert not [secret for secret in connector.credentials.values() if len(secret) > 3 and secret in seen]


@every
def test_wrong_credentials_are_reported_and_nothing_happens(case, server, connect, call):
    connection = connect(case.kind, case.typed(server) | case.wrong, server.host)
    with pytest.raises(Refusal):
        connections.test(connection)
    assert Connection.objects.get(name=case.kind).is_failing
    assert Problem.objects.filter(key=f"connection-{connection.pk}").exists()
    assert (call(*case.write, by=None).status, case.effects(server)) == ("failed", 0)


@every
def test_a_read_is_retried_and_a_throttled_write_is_sent_again(case, server, connection, call):
    server.play("read", "throttled", "server_error")
    assert call(*case.read, by=None).status == "succeeded"
    server.play("write", "throttled")
    assert (call(*case.write, by=None).status, case.effects(server)) == ("succeeded", 1)


@every
def test_an_error_inside_a_200_is_no_success(case, server, connection, call):
    server.play("write", "error_in_200")
    assert call(*case.write, by=None).status in ("failed", "unknown")
    server.play("read", *["error_in_200"] * 3)
    assert (call(*case.read, by=None).status, case.effects(server)) == ("failed", 0)
    assert Connection.objects.get(name=case.kind).error


@every
def test_a_write_whose_answer_is_lost_is_read_back_or_left_to_staff(case, server, connection, call):
    server.play("write", "unanswered")
    assert call(*case.write, by=None).status == ("succeeded" if case.reads_back else "unknown")
    assert (case.effects(server), len(server.seen("write"))) == (1, 1)
    assert UnknownOutcome.objects.exists() is not case.reads_back


@every
def test_a_write_with_an_unknown_outcome_is_not_sent_again(case, server, connection, call):
    server.play("write", "server_error")
    assert [call(*case.write, by=None).status for _ in range(2)] == ["unknown", "denied"]
    assert (len(server.seen("write")), UnknownOutcome.objects.count()) == (1, 1)


@only(lambda case: case.renews)
def test_two_workers_renew_a_token_once(case, server, connection, transactional_db):
    def work(connector):
        try:
            return connector.test()
        finally:
            database.close()

    connections.test(connection)
    for renewals in (2, 3):  # The second renewal needs the refresh token that the first one stored.
        server.expire_tokens()
        with ThreadPoolExecutor(2) as workers:
            assert all(
                workers.map(work, [connector_for(Connection.objects.get(name=case.kind)) for _ in range(2)])
            )
        assert len(server.seen("token")) == renewals


@only(lambda case: case.anothers)
def test_a_customer_reaches_only_what_they_prove_is_theirs(case, server, connection, call):
    tool, arguments = case.anothers
    guessed = arguments | dict.fromkeys(case.proof, "0900000012")
    assert [call(tool, each).status for each in (arguments, guessed)] == ["failed", "failed"]
    assert call(tool, arguments | case.proof).status == "succeeded"
    assert call(tool, arguments).status == "succeeded"
    assert call(tool, arguments, by="web:bob").status == "failed"
