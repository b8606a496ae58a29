import re

from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as
from tests.servers.sheets import EMAIL, Raw, Tab


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible(timeout=60_000)
    assert accessibility_faults(page) == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_merchant_connects_a_private_sheet_and_sees_an_edit_arrive(browser, stack):
    rows = [["Code", "Name", "Price"], ["K-1", "Silk carp kite", "$18"], ["K-2", "Paper box kite", "$9"]]
    google = stack.google
    with visit_as(browser, stack, "merchant", **PHONE) as page:
        sheet = google.add("Kite prices", [Tab("Kites", 7, rows)], by_link=False)
        page.get_by_role("link", name="Connect Google Sheets").click()
        page.get_by_label("Link to the sheet").fill(sheet.link.replace("spreadsheets", "document"))
        press(page, "Connect")
        sees(page, "That is a link to a Google Doc")
        code = page.get_by_text(re.compile("^keepword-")).inner_text()
        page.get_by_label("Link to the sheet").fill(f"{sheet.link}#gid=7")
        press(page, "Connect")
        sees(page, f"share it with {EMAIL} as Viewer, and add an empty tab named {code}")

        sheet.with_account = True
        sheet.tabs.append(Tab(code, 8))
        press(page, "Check now")
        sees(page, "Kite prices – Kites")
        page.get_by_role("link", name="Review it").click()
        sees(page, "What agents will see")
        sees(page, "Only the tab “Kites” is read")
        press(page, "Publish")
        sees(page, "Version 1")

        rows.append(["K-3", "Bamboo flute kite", "$25"])
        press(page, "Check now")
        sees(page, "Bamboo flute kite")
        sees(page, re.compile("Version 2 · Last changed .* · Last checked"))

        google.faults = {"/v4/": Raw(429)}
        press(page, "Check now")
        sees(page, "Agents still answer from version 2.")
        logs = "".join(log.read_text() for log in stack.home.logs.iterdir())
        assert not any(secret in logs for secret in ("PRIVATE KEY", *google.tokens))
