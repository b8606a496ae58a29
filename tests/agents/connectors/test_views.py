"""The Connections page, and the Inbox's unknown calls, with HubSpot's stand-in for any provider."""

import pytest
from django.utils import timezone

from agents.connectors import connections
from agents.connectors.registry import connector_for, connectors_of
from agents.models import Call, Connection, UnknownOutcome
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from agents.tools import tools_of
from audit import timeline
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.connectors.cases.hubspot import CASE
from tests.agents.crashes import Killed, expire_leases, kill
from tests.servers.provider import Reply

TICKET = {"subject": "The lid is cracked"}


@pytest.fixture
def server():
    with CASE.server() as server:
        yield server


@pytest.fixture
def connection(server, connect):
    return connect("hubspot", CASE.typed(server), server.host)


@pytest.fixture
def post(shop, signed_in):
    client = signed_in("operator")
    return lambda path, **data: client.post(f"/shops/{shop.slug}/{path}", data, follow=True).content.decode()


def test_credentials_are_kept_unseen_and_go_only_to_their_own_address(server, connection, post, agent):
    typed = CASE.typed(server)
    page = post("connections/hubspot/", url=server.url, client_id=typed["client_id"], pipeline="")
    assert "Saved." in page
    assert typed["key"] not in page
    assert "Contacts can be read" in post("connections/hubspot/act", do="test")
    assert "only to the address" in post("connections/hubspot/", url=f"{server.url}/elsewhere")
    assert Connection.objects.get().settings["url"] == server.url
    post("connections/hubspot/", url=server.url, **{"client_secret-remove": "on"})
    assert connector_for(Connection.objects.get()).stored == {"key"}


def test_a_private_address_is_not_called_until_an_admin_lists_it(server, post, agent):
    post("connections/new/hubspot/", **{"place-name": "CRM"}, **CASE.typed(server))
    assert "is a private address" in post("connections/crm/act", do="test")
    assert not server.requests
    again = post("connections/new/hubspot/", **{"place-name": "crm"}, **CASE.typed(server))
    assert "already named" in again
    assert CASE.typed(server)["key"] not in again


def test_an_agent_uses_one_provider_of_a_family_and_its_own_comes_first(
    server, connection, connect, agent, post
):
    sales = create_agent(SYSTEM, agent.shop, "sales", Profile(name="Sales"))
    with pytest.raises(Refusal, match="already serves all agents"):
        connect("hubspot", CASE.typed(server), name="second")
    connect("hubspot", CASE.typed(server), name="second", agents=[sales])
    assert [connectors_of(each)[0].connection.name for each in (agent, sales)] == ["hubspot", "second"]
    page = post("connections/")
    assert "Used by Support ·" in page
    assert "Used by Sales ·" in page
    post("connections/second/act", do="off")
    assert "switched off" in tools_of(sales)["create_ticket"].missing_setup(sales)
    post("connections/second/act", do="remove")
    assert tools_of(sales)["create_ticket"].missing_setup(sales) is None


def test_a_connection_is_tested_unasked_once_for_each_time_that_it_is_due(server, connection):
    assert [connections.claim_due(), connections.claim_due()] == [[connection.pk], []]
    server.play("read", *["server_error"] * 3)
    connections.check(connection.pk)
    connection.refresh_from_db()
    assert connection.is_failing
    assert connection.check_at <= timezone.now() + connections.RECHECK


def test_after_a_long_retry_after_no_worker_sends_anything(server, connection, call):
    server.play("read", Reply({"message": "Slow down"}, 429, {"Retry-After": "120"}))
    first, second = (call(*CASE.read, by=None) for _ in range(2))
    assert (first.status, second.status, len(server.seen("read"))) == ("failed", "failed", 1)
    assert "wants no requests" in second.summary


def test_staff_settle_an_unknown_call_and_until_then_a_repeat_is_refused(server, connection, call, post):
    server.play("write", "lost")
    assert call("create_ticket", TICKET).status == "unknown"
    assert "1 call has an unknown outcome" in post("overview/")
    assert "Unknown outcomes" in post("inbox/")
    assert call("create_ticket", {"subject": "My lid has a crack"}).approval
    unknown_outcome = UnknownOutcome.objects.get()
    page = f"inbox/unknown/{unknown_outcome.pk}/"
    assert "still cannot tell" in post(page, finding="check")
    assert "Settled." in post(page, finding="no")
    assert "settled this already" in post(page, finding="yes")
    assert unknown_outcome.call.outcome not in timeline.unanswered(unknown_outcome.call.outcome.chain)
    assert (call("create_ticket", TICKET).status, len(server.tickets)) == ("succeeded", 1)


def test_checking_again_finds_what_took_effect(server, connection, call, post):
    server.play("write", "unanswered")
    call("create_ticket", TICKET)
    server.index()
    assert "Created support ticket" in post(
        f"inbox/unknown/{UnknownOutcome.objects.get().pk}/", finding="check"
    )
    assert (UnknownOutcome.objects.get().took_effect, len(server.seen("write"))) == (True, 1)


def test_an_interrupted_call_is_not_read_back_from_another_system(
    server, connection, connect, call, monkeypatch
):
    monkeypatch.setattr(type(connector_for(connection)), "add_ticket", kill)
    with pytest.raises(Killed):
        call("create_ticket", TICKET)
    connections.remove(SYSTEM, connection)
    connect("hubspot", CASE.typed(server))
    expire_leases()
    answer_waiting(Call.objects.get().step.turn.conversation_id)
    assert "its connection has changed" in UnknownOutcome.objects.get().call.result.summary
    assert not server.seen("read")
