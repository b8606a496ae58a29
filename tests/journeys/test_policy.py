"""The policy editor in a browser, on the real stack."""

import pytest
from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, chat, visit_as
from tests.servers.models import ModelServer, Say, call

SHOP = "/shops/demo"
EDITOR = f"{SHOP}/policy/agents/support/"


def search(page, model, question):
    """The model calls the tool, whether or not it is offered."""
    model.script = [call("search_knowledge", query="delivery"), Say("That is all I can say.")]
    page.goto(f"{SHOP}/agents/scripted/?as=customer")
    return chat(page, question).locator(".call", has_text="search_knowledge")


def offered(model):
    return [tool["function"]["name"] for tool in model.requests[-1].body["tools"]]


def chips(page, name):
    return page.get_by_role("group", name=name, exact=True).locator(".entries code")


def test_a_denied_tool_is_refused_with_a_receipt_until_it_is_rolled_back(browser, stack):
    with ModelServer() as model, visit_as(browser, stack, "operator") as page:
        stack.add_agent("scripted", model)
        expect(search(page, model, "Do you deliver?")).to_contain_text("Succeeded")

        page.get_by_label("Sections").get_by_role("link", name="Policy").click()
        page.get_by_role("link", name="Scripted").click()
        tool = page.get_by_role("group", name="Search knowledge")
        tool.get_by_role("radio", name="Deny").check()
        expect(tool).to_contain_text("Customers: denied")
        page.get_by_role("button", name="Review changes").click()
        expect(page.get_by_label("Changes")).to_contain_text("search_knowledge from “allow” to “deny”")
        expect(page.get_by_label("Replay")).to_contain_text("Would have stopped")
        page.get_by_label("Reason").fill("The catalogue is wrong")
        page.get_by_role("button", name="Publish").click()
        page.get_by_text("Version 2 is published").wait_for()

        refused = search(page, model, "And to Huế?")
        expect(refused).to_contain_text("rule for search_knowledge is to deny")
        assert "search_knowledge" not in offered(model)
        page.locator(".turn").last.get_by_role("link", name="Receipt").first.click()
        expect(page.locator("li:target")).to_contain_text("search_knowledge was refused")

        page.goto(f"{SHOP}/policy/agents/scripted/history/")
        page.get_by_role("button", name="Roll back to version 1").click()
        page.get_by_role("link", name="Receipt of version 3").click()
        expect(page.get_by_role("main")).to_contain_text("Rolled back to version 1")

        expect(search(page, model, "And now?")).to_contain_text("Succeeded")
        assert "search_knowledge" in offered(model)


def test_chips_are_completed_pasted_and_removed_by_keyboard(browser, stack):
    with visit_as(browser, stack, "operator", permissions=["clipboard-read", "clipboard-write"]) as page:
        page.goto(f"{SHOP}/policy/shop/")
        box = page.get_by_role("combobox", name="Add to Deny list")
        box.press_sequentially("create_or")
        expect(page.get_by_role("option", name="create_order Place orders")).to_be_visible()
        box.press("ArrowDown")
        box.press("Enter")
        page.evaluate("""navigator.clipboard.writeText('["web_*", "<b>"],\\ncreate_order, exec')""")
        box.press("Control+v")
        expect(chips(page, "Deny list")).to_have_text(["create_order", "web_*", "<b>", "exec"])

        for key in ("ArrowLeft", "ArrowLeft", "Delete", "r", "e"):
            page.keyboard.press(key)
        expect(page.get_by_role("group", name="Place orders")).to_contain_text("in the shop's deny list")
        expect(box).to_be_focused()
        page.keyboard.type("ad")
        page.get_by_role("button", name="Review changes").click()
        expect(page.get_by_label("Changes")).to_contain_text("“create_order”, “web_*”, “exec” and “read”")


@pytest.mark.parametrize(
    "device", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["desk", "phone"]
)
def test_a_draft_is_judged_as_it_is_typed_with_no_accessibility_fault(browser, stack, device):
    faults = []
    with visit_as(browser, stack, "operator", **device) as page:
        for address in (f"{SHOP}/policy/", f"{EDITOR}history/"):
            page.goto(address)
            faults += accessibility_faults(page)
        page.get_by_role("link", name="Rules").click()
        page.get_by_role("button", name="Apply Personal assistant").click()
        page.get_by_text("unpublished changes").wait_for()

        page.get_by_label("Try a command").fill("echo hello")
        expect(page.locator("#judged")).to_contain_text("Allowed")
        page.get_by_role("button", name="Remove echo").click()
        expect(page.locator("#judged")).to_contain_text("Refused")

        tool = page.get_by_role("group", name="Place orders")
        tool.locator("summary").click()
        tool.get_by_role("button", name="Add a limit").click()
        tool.get_by_label("Value").fill("2,5,")
        expect(tool).to_contain_text("is not a number")
        page.get_by_role("combobox", name="Add to Allow list").press("ArrowDown")
        faults += accessibility_faults(page)
        tool.get_by_label("Value").fill("2tr")
        expect(tool.locator("summary")).to_have_text("Ask staff when the total exceeds 2,000,000")
        expect(tool.get_by_label("Value")).to_be_focused()
        expect(tool.get_by_label("Value")).to_have_value("2tr")

        page.keyboard.press("Enter")
        expect(page.get_by_label("Reason")).to_be_focused()
        faults += accessibility_faults(page)
    assert faults == []
