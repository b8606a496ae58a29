"""An operator watches a container live and takes a file from it, on the real stack."""

from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as

NEW_AGENT = """
from agents.runtime.agent_settings import Profile, create_agent
from console.changes import SYSTEM
from console.models import Shop

create_agent(SYSTEM, Shop.objects.get(slug="demo"), "boxed", Profile(name="Boxed"))
"""


def test_a_container_goes_from_asleep_to_running_to_restarted_without_a_reload(browser, stack):
    stack.run("shell", "--no-imports", "--command", NEW_AGENT)
    reports = stack.home.workspaces / "demo-boxed" / "reports"
    reports.mkdir(parents=True)
    (reports / "tháng 3.csv").write_text("sku,sold\n")
    with (
        visit_as(browser, stack, "operator") as desktop,
        visit_as(browser, stack, "operator", color_scheme="dark", **PHONE) as phone,
    ):
        row = desktop.get_by_role("row", name="Boxed")
        expect(row).to_contain_text("Asleep")
        expect(row).not_to_contain_text("%")
        phone.goto("/shops/demo/agents/boxed/container/")

        phone.get_by_role("button", name="Start").tap()
        expect(row).to_contain_text("Running")
        expect(row).to_contain_text("%")
        phone.get_by_role("button", name="Restart").tap()
        expect(row).to_contain_text("1 restart")
        expect(phone.get_by_label("State")).to_contain_text("of a core")
        faults = accessibility_faults(desktop) + accessibility_faults(phone)
        desktop.route("**/overview/", lambda route: route.abort())  # As if the server were away.

        phone.get_by_role("link", name="Files").tap()
        phone.get_by_role("link", name="reports/").tap()
        with phone.expect_download() as download:
            phone.get_by_role("link", name="tháng 3.csv").tap()
        assert download.value.suggested_filename == "tháng 3.csv"
        assert download.value.path().read_text() == "sku,sold\n"
        faults += accessibility_faults(phone)

        expect(row.get_by_text("Stale")).to_be_visible()
        faults += accessibility_faults(desktop)
        desktop.unroute("**/overview/")
        expect(row.get_by_text("Stale")).to_be_hidden()
        row.get_by_role("link", name="Running").click()
        desktop.get_by_role("button", name="Stop").click()
        expect(desktop.get_by_label("State")).to_contain_text("Stopped")
    assert faults == []


def test_the_system_page_keeps_measuring(browser, stack):
    with visit_as(browser, stack, "admin") as page:
        page.goto("/system/")
        checked = page.locator("#service-scheduler time")

        expect(checked).not_to_have_text(checked.inner_text())
        expect(page.locator("#service-scheduler")).to_contain_text("Ready")
        expect(page.locator("#service-workers-for-turns")).to_contain_text("Ready")
