"""An operator compares a persona's draft and a policy's with what is live, and publishes over a failure."""

from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as
from tests.servers.models import ModelServer, Say, call

SCENARIOS = """
from agents.models import Agent
from agents.scenarios import schema, suite
from console.changes import SYSTEM
agent = Agent.objects.get(slug="compared")
for name, say, expect in [
    ("greets politely", "Hello", {"reply_has": "Welcome"}),
    ("sounds like a sailor", "Hello", {"reply_has": "Ahoy"}),
    ("looks up delivery", "Do you ship to Hue?", {"calls": ["search_knowledge"], "reply_lacks": "no idea"}),
]:
    written = {"name": name, "turns": [{"say": say, "expect": expect}]}
    suite.save(SYSTEM, agent.shop, agent, schema.Scenario.model_validate(written))
"""


def answer(request):
    last = request.body["messages"][-1]
    if last["role"] == "tool":
        return Say("I have no idea." if "deny" in last["content"] else "Let me see.")
    if "ship to Hue" in str(last["content"]):
        return call("search_knowledge", query="delivery")
    return Say("Ahoy." if "pirate" in request.text else "Welcome.")


def test_a_draft_that_newly_fails_is_published_only_with_a_reason(browser, stack):
    with ModelServer() as model, visit_as(browser, stack, "operator") as page:
        stack.add_agent("compared", model, "personal_assistant")  # Which gets no starting suite.
        stack.run("shell", "--no-imports", "--command", SCENARIOS)
        model.script = [answer] * 100
        page.goto("/shops/demo/agents/compared/")
        page.get_by_label("Persona").fill("Talk like a pirate.")
        page.get_by_role("button", name="Review changes").click()
        expect(page.get_by_text("has not been compared")).to_be_visible()
        page.get_by_role("button", name="Compare with live").click()
        expect(page.get_by_role("table", name="Newly failing")).to_contain_text("greets politely")
        expect(page.get_by_role("progressbar")).to_have_count(0)
        expect(page.get_by_role("table", name="Newly passing")).to_contain_text("sounds like a sailor")
        faults = accessibility_faults(page)

        with page.expect_popup() as opened:
            page.get_by_role("link", name="greets politely").click()
        expect(opened.value.get_by_role("region", name="Live")).to_contain_text("Welcome.")
        expect(opened.value.get_by_role("region", name="Draft")).to_contain_text("Ahoy.")
        faults += accessibility_faults(opened.value)
        opened.value.close()

        page.get_by_label("Why publish over").fill("It is pirate week")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Version 2 is published")).to_be_visible()
        page.get_by_role("link", name="History").click()
        expect(page.get_by_text("newly failed: greets politely")).to_contain_text("It is pirate week")
        faults += accessibility_faults(page)

        page.set_viewport_size(PHONE["viewport"])
        page.goto("/shops/demo/policy/agents/compared/")
        page.get_by_role("group", name="Search knowledge").get_by_role("radio", name="Deny").check()
        page.get_by_role("button", name="Review changes").click()
        page.get_by_role("button", name="Compare with live").click()
        page.get_by_label("Reason").fill("The answers are out of date")
        expect(page.get_by_role("table", name="Newly failing")).to_contain_text("looks up delivery")
        expect(page.get_by_role("progressbar")).to_have_count(0)
        page.get_by_label("Why publish over").fill("No answer beats a wrong one")
        faults += accessibility_faults(page)
        page.get_by_role("button", name="Publish").click()
        expect(page.get_by_text("Version 2 is published")).to_be_visible()
    assert faults == []
