"""What an operator is told of a connection, and what a broken one leaves working."""

import pytest
from django.urls import reverse

from agents.models import Connection, UnknownOutcome
from agents.runtime.erasure import customers
from console.changes import SYSTEM
from console.models import Problem
from tests.agents.connectors.cases.haravan import CASE
from tests.servers.provider import Reply


@pytest.fixture
def server(connect):
    with CASE.server() as server:
        connect("haravan", CASE.typed(server), server.host)
        yield server


def test_credentials_that_cannot_be_opened_are_reported_at_the_first_call(server, call, shop, signed_in):
    Connection.objects.update(secret=b"sealed under another secret key, before it was changed")
    assert call(*CASE.read, by=None).status == "failed"
    assert "cannot be opened" in Problem.objects.get().detail
    assert "cannot be opened" in signed_in("operator").get(f"/shops/{shop.slug}/connections/haravan/").text


def test_any_answer_ends_the_problem_of_a_connection_that_was_refused(server, call):
    server.play("read", Reply({}, 403), Reply({"errors": "Bad filter"}, 422))
    call(*CASE.read, by=None)
    assert Problem.objects.exists()
    call(*CASE.read, by=None)
    assert (Connection.objects.get().is_failing, Problem.objects.exists()) == (False, False)


def test_a_list_of_tools_that_cannot_be_read_stops_no_turn_and_no_page(
    server, connect, call, shop, signed_in
):
    url = f"{server.url}/mcp"
    connect("mcp", {"url": url})
    Connection.objects.filter(kind="mcp").update(learned={"of": url, "catalogue": {"entries": [{}]}})
    assert call(*CASE.read, by=None).status == "succeeded"
    assert signed_in("operator").get(f"/shops/{shop.slug}/connections/mcp/").status_code == 200


def test_an_erased_customers_unknown_call_can_still_be_settled(server, call, shop, signed_in):
    server.play("write", "server_error")
    assert call(*CASE.write).status == "unknown"
    customers.erase(SYSTEM, shop.principals.get())
    operator, page = (
        signed_in("operator"),
        reverse("unknown-outcome", args=[shop.slug, UnknownOutcome.objects.get().pk]),
    )
    assert "cannot tell" in operator.post(page, {"finding": "check"}, follow=True).text
    assert "Settled" in operator.post(page, {"finding": "no"}, follow=True).text
