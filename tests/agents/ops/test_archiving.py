from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Approval, Channel, Container, Reminder
from agents.ops import archiving
from agents.policy.rules import Mode, ToolRule
from agents.runtime import handoffs
from agents.runtime.agent_settings import Profile, create_agent
from agents.sandbox import controls
from agents.tools.reminders import storage
from agents.tools.reminders.arguments import Schedule
from agents.tools.transfer_to_human import ask_for_a_person
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.openclaw.test_views import URL, confirm, upload
from tests.agents.sandbox.conftest import embedded  # noqa: F401

SHOP = "/shops/tea-house"
PAGE = f"{SHOP}/agents/support/"
MESSAGES = "/api/v1/agents/tea-house-support/messages"
HELLO = {"id": "1", "text": "Hello", "customer": "ann", "conversation": "c9"}


def test_an_archived_agent_is_out_of_service_until_it_is_restored(
    embedded,  # noqa: F811
    shop,
    agent,
    teas,
    rule,
    say,
    signed_in,
    caller,
    worker,
):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    conversation = say("Order 1 Lotus Tea").turn.conversation
    request = Approval.objects.get(state="waiting")
    storage.add(
        conversation, request.call.uid, "Tea", Schedule(timezone.now() + timedelta(days=1), shop.zone)
    )
    ask_for_a_person(conversation)
    web = agent.links.create(kind=Channel.WEB)
    agent.links.create(kind="discord", enabled=False)
    controls.start(SYSTEM, agent)
    operator, program = signed_in("operator"), caller()

    assert "This agent is archived" in operator.post(f"{PAGE}archive", {"archive": ""}, follow=True).text

    assert Approval.objects.get().state == "declined"
    assert Reminder.objects.get().status == "cancelled"
    assert not handoffs.open_handoffs(shop).exists()
    assert (Container.objects.get().state, embedded.readings([agent.full_name])) == ("stopped", {})
    assert not agent.links.filter(enabled=True).exists()
    for address in (MESSAGES, "/mcp/tea-house-support"):
        answer = program.post(address, HELLO, content_type="application/json")
        assert (answer.status_code, "archived" in answer.text) == (404, True)
    assert program.get("/containers").json() == []
    for action in ("chat", "pause", "container/power"):
        assert operator.post(PAGE + action, {"text": "Hi", "do": "start"}).status_code == 404
    assert operator.post(f"{SHOP}/conversations/{conversation.pk}/handover", {"take": ""}).status_code == 409
    for page in ("overview/", "policy/", "find?q=support"):
        assert "agents/support" not in operator.get(f"{SHOP}/{page}").text
    assert "1 archived agent" in operator.get(f"{SHOP}/agents/").text
    assert "Order 1 Lotus Tea" in operator.get(f"{SHOP}/conversations/{conversation.pk}/").text
    for page in (
        f"audit/{conversation.chain.name}/",
        f"agents/support/memory/{conversation.principal_id}/",
    ):
        assert operator.get(f"{SHOP}/{page}").status_code == 200

    operator.post(f"{PAGE}archive", {"restore": ""})

    assert [*agent.links.filter(enabled=True)] == [web]
    assert (shop.agents.get().paused, Container.objects.get().state) == (False, "asleep")
    assert program.post(MESSAGES, HELLO, content_type="application/json").status_code == 200


def test_an_archived_agent_keeps_its_name_and_its_place_in_an_imported_file(shop, agent, signed_in):
    operator, file = signed_in("operator"), b"{agents: {entries: {support: {tools: {deny: ['exec']}}}}}"
    confirm(operator, upload(operator, file))
    archiving.archive(SYSTEM, agent)

    with pytest.raises(Refusal, match="An archived agent is named support"):
        create_agent(SYSTEM, shop, "support", Profile(name="Again"))
    assert operator.get(URL + "export").content == file
    confirm(operator, upload(operator, file))
    assert [each.slug for each in shop.agents.all()] == ["support_2"]
