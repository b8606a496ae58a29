from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, visit_as

# The stack is shared, so this leaves the shop's own rules empty.
FILE = """{
  gateway: { auth: { token: 'hunter2' } }, // keep this
  agents: { entries: {
    'night-owl': { tools: { denny: ['pdf'], exec: { mode: 'ask', safeBins: ['ls', 'wc', 'python3'] } } },
    spare: {},
  } },
}"""


def test_an_operator_mends_reviews_imports_and_exports_a_file(browser, stack):
    with visit_as(browser, stack, "operator", **PHONE) as page:
        page.goto("/shops/demo/policy/openclaw/")
        box, broken = page.get_by_label("Or paste it"), FILE.replace("spare:", "spare")
        box.fill(broken)
        page.get_by_role("button", name="Review").click()
        expect(page.get_by_text("Syntax error on line 5")).to_be_visible(timeout=60_000)
        expect(box).to_have_value(broken)
        assert accessibility_faults(page) == []

        box.fill(FILE)
        page.get_by_role("button", name="Review").click()
        page.get_by_text("Did you mean “deny”?").wait_for()
        page.get_by_label("spare").select_option("")
        page.get_by_role("heading", name="spare").wait_for(state="detached")
        assert "hunter2" not in page.content()
        assert accessibility_faults(page) == []

        page.get_by_label("I have read what becomes permitted").check()
        page.get_by_role("button", name="Import").click()
        page.get_by_text("Imported. The new rules").wait_for()
        assert accessibility_faults(page) == []
        with page.expect_download() as download:
            page.get_by_role("link", name="Your file").click()
        assert download.value.path().read_text() == FILE
