"""An operator connects a CRM, and a merchant settles a call whose outcome is unknown."""

from playwright.sync_api import expect

from tests.agents.connectors.cases.hubspot import CASE
from tests.journeys.pages import PHONE, accessibility_faults, chat, visit_as
from tests.servers.models import ModelServer, Say, call

SHOP = "/shops/demo"


def test_a_connection_serves_the_next_turn_and_its_unknown_call_reaches_the_inbox(browser, stack):
    with CASE.server() as crm, ModelServer() as model:
        stack.add_agent("helpdesk", model, also_allow=crm.host)
        typed = CASE.typed(crm)
        with visit_as(browser, stack, "operator") as page:
            page.get_by_role("link", name="Connections").click()
            faults = accessibility_faults(page)
            page.get_by_role("link", name="Connect HubSpot").click()
            for name, value in typed.items():
                page.locator(f"[name={name}]").fill(value)
            page.get_by_label("Helpdesk").check()
            page.get_by_role("button", name="Connect").click()
            page.get_by_role("button", name="Test connection").click()
            expect(page.get_by_text("Contacts can be read")).to_be_visible()
            assert typed["key"] not in page.content()
            faults += accessibility_faults(page)

            crm.play("write", "server_error")
            model.script = [
                call("create_ticket", subject="The lid is cracked"),
                Say("Staff will check on it."),
            ]
            page.goto(f"{SHOP}/agents/helpdesk/?as=customer")
            expect(chat(page, "Please open a ticket about my lid")).to_contain_text("Outcome unknown")

        with visit_as(browser, stack, "merchant", **PHONE) as page:
            page.goto(f"{SHOP}/inbox/requests/")
            page.get_by_role("link", name="create_ticket").click()
            faults += accessibility_faults(page)
            page.get_by_role("button", name="It did not happen").click()
            expect(page.get_by_text("Settled.")).to_be_visible()
    assert faults == []
