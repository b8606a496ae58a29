"""From a policy as a browser prints it to a cited answer, on the real stack."""

from playwright.sync_api import expect

from tests.journeys.pages import PHONE, accessibility_faults, chat, visit_as

POLICY = """<body style="font: 15px DejaVu Serif"><h1>Kite hire</h1>
<h2>Deposit</h2><p>Hiring a kite takes a deposit of 200,000 ₫, which comes back with the kite.
<h2 style="break-before: page">Torn sails</h2><p>We mend a torn kite sail free within 45 days."""


def test_an_answer_from_an_uploaded_pdf_opens_at_its_passage(browser, stack):
    with browser.new_page() as printed:
        printed.set_content(POLICY)
        pdf = printed.pdf(display_header_footer=True, margin={"top": "2cm", "bottom": "2cm"})
    files = {"kites.pdf": pdf, "torn.pdf": pdf[:300]}
    with visit_as(browser, stack, "merchant") as page:
        page.goto("/shops/demo/knowledge/")
        page.locator("input[type=file]").set_input_files(
            [{"name": name, "mimeType": "application/pdf", "buffer": data} for name, data in files.items()]
        )
        page.get_by_role("link", name="torn.pdf").click()
        expect(page.get_by_text("is damaged or cut short")).to_be_visible(timeout=60_000)
        page.get_by_role("button", name="Discard this file").click()
        page.get_by_role("link", name="kites.pdf").click()
        page.get_by_role("button", name="Publish", exact=True).click()
        expect(page.get_by_text("Published.")).to_be_visible()

        page.get_by_role("link", name="Agents").click()
        page.get_by_role("link", name="Support").click()
        page.get_by_role("link", name="New chat").click()
        answer = chat(page, "Do you mend a torn kite sail?")
        expect(answer.locator(".reply")).to_contain_text(
            "within 45 days. Source: Kite hire › Torn sails, page 2"
        )
        answer.get_by_role("link", name="Torn sails").click()
        expect(page.locator("#passage")).to_contain_text("within 45 days")
        expect(page.get_by_role("link", name="Open the PDF at page 2")).to_be_visible()
        page.set_viewport_size(PHONE["viewport"])
        assert accessibility_faults(page) == []
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("link", name="kites.pdf").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.get_by_text("kites.pdf is removed.")).to_be_visible()
