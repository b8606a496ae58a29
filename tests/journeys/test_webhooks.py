"""An operator adds a webhook, and a real worker delivers a hand-off to it."""

import standardwebhooks
from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as
from tests.servers.webhook import Webhook


def test_an_operator_adds_a_webhook_and_sees_a_retry_succeed(browser, stack):
    with Webhook() as receiver, visit_as(browser, stack, "operator") as page:
        stack.add_agents({}, also_allow=receiver.host)
        page.goto("/shops/demo/settings/webhooks/")
        page.get_by_label("URL").fill(receiver.url)
        for kind in ("approval.requested", "order.placed", "problem.raised", "chain.broken"):
            page.get_by_label(kind).uncheck()
        page.get_by_role("button", name="Add webhook").click()
        verifier = standardwebhooks.Webhook(page.locator("#once code").inner_text())
        faults = accessibility_faults(page)
        page.get_by_role("link", name=receiver.host).click()
        page.get_by_role("button", name="Test", exact=True).click()
        expect(page.get_by_text("accepted a test event")).to_be_visible()

        receiver.statuses = [503]
        page.request.post(
            "/api/v1/agents/demo-support/messages",
            headers={"Authorization": f"Bearer {stack.operator_key}"},
            data={"conversation": "hook", "id": "1", "customer": "hook", "text": "Can I talk to a person?"},
        )

        expect(page.locator("#deliveries")).to_contain_text("2 attempts")
        expect(page.locator("#deliveries")).to_contain_text("Accepted")
        event = verifier.verify(receiver.received[-1][1], receiver.headers[-1])
        assert event["type"] == "handoff.requested"
        page.set_viewport_size(PHONE["viewport"])
        faults += accessibility_faults(page)
    assert faults == []
