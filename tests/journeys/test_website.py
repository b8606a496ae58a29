"""A new merchant, with only a website and a policy PDF, gets cited answers without a model."""

from playwright.sync_api import expect

from tests.documents import policy_pdf
from tests.journeys.pages import PHONE, accessibility_faults, chat, visit_as
from tests.servers.website import Website
from tests.stack import SignIn

NEW_SHOP = """
from agents.runtime.agent_settings import Profile, create_agent
from console import installation, members
from console.changes import SYSTEM
from console.models import Installation, Role

installation.set_private_hosts(SYSTEM, [*Installation.get().private_hosts, {host!r}])
shop = installation.create_shop(SYSTEM, "fern", "Fern Tea", "UTC")
members.set_role(SYSTEM, shop, members.create_user("mai@fern.test", "a long enough phrase"), Role.MERCHANT)
create_agent(SYSTEM, shop, "support", Profile(name="Support"))
"""


def press(page, name):
    assert accessibility_faults(page) == []
    page.get_by_role("button", name=name, exact=True).click()


def test_a_website_and_a_pdf_give_cited_answers(browser, stack):
    with Website() as site:
        stack.run("shell", "--no-imports", "--command", NEW_SHOP.format(host=site.host))
        with visit_as(browser, stack, SignIn("mai@fern.test", "a long enough phrase"), **PHONE) as page:
            page.get_by_label("Start from your website").fill(site.url)
            press(page, "Read my website")
            expect(page.get_by_role("checkbox", name="Shipping")).to_be_checked()
            expect(page.get_by_role("checkbox", name="The harvest")).not_to_be_checked()
            page.get_by_label("Filter these pages").fill("blogs")
            expect(page.get_by_role("checkbox")).to_have_count(1)
            press(page, "Tick all shown")
            expect(page.get_by_text("Pages ticked: 5")).to_be_visible()
            press(page, "Review these pages")
            page.get_by_role("button", name="Publish", exact=True).click()
            expect(page.get_by_text("Published.")).to_be_visible()

            page.goto("/shops/fern/knowledge/")
            pdf = {"name": "policy.pdf", "mimeType": "application/pdf", "buffer": policy_pdf()}
            page.locator("input[type=file]").set_input_files(pdf)
            page.get_by_role("button", name="Publish", exact=True).click()
            expect(page.get_by_text("Published.")).to_be_visible()

            page.goto("/shops/fern/agents/support/")
            for question, answer, cited in (
                ("How long does delivery take?", "2 to 4 working days", "Shipping › Delivery times"),
                ("Can I return an item?", "within 30 days", "Shop policy › Returns"),
                ("What are your opening hours?", "9:00 to 17:30", "Address, opening hours"),
            ):
                turn = chat(page, question)
                expect(turn.locator(".reply")).to_contain_text(answer)
                expect(turn.get_by_role("link", name=cited).first).to_be_visible()
