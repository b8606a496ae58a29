"""From a merchant's file to an auditor's verdict, in a browser, on the real stack."""

import re

from playwright.sync_api import expect

from tests.journeys.pages import DETAILS, chat, visit_as

CATALOGUE = "Tên sản phẩm;Giá;Tồn kho\r\nẤm trà Bát Tràng;450.000 ₫;8\r\nJasmine Green Tea;185.000 ₫;40\r\n"


def test_the_readmes_sale(browser, stack):
    with visit_as(browser, stack, "merchant") as page:
        page.get_by_role("link", name="Agents").click()
        page.get_by_role("link", name="Support").click()
        page.get_by_role("link", name="New chat").click()
        expect(chat(page, "Something for my dad, under 500k").locator(".reply")).to_contain_text(
            "Pocket Radio"
        )
        chat(page, "I'll take the Saigon Pocket Radio in brown")
        chat(page, DETAILS)
        asked = chat(page, "Code WELCOME10, and I'll pay by bank transfer")
        expect(asked.locator(".reply")).to_contain_text("Total: 371.000 ₫")
        asked.get_by_role("button", name="Place this order").click()
        placed = page.locator(".turn", has_text="is placed").last.locator(".reply")
        number = re.search(r"Order (\d+)", placed.inner_text())[1]
        expect(chat(page, "I've paid").locator(".reply")).to_contain_text("No payment is recorded")
        test_chat = page.url

        page.get_by_role("link", name="Orders").click()
        page.get_by_role("link", name=f"#{number}").click()
        page.get_by_role("button", name="Mark paid").click()
        expect(page.get_by_role("button", name="Mark paid")).to_have_count(0)
        page.get_by_label("Carrier").fill("GHN")
        page.get_by_label("Tracking number").fill("GHN123456")
        page.get_by_role("button", name="Mark shipped").click()
        page.get_by_role("button", name="Mark delivered").wait_for()

        page.goto(test_chat)
        expect(page.get_by_label("Test chat")).to_contain_text("GHN123456")
        expect(chat(page, "Where is my order?").locator(".reply")).to_contain_text("GHN123456. It is paid.")


def test_an_uploaded_product_is_ordered_and_its_receipt_verified(browser, stack):
    with visit_as(browser, stack, "merchant") as page:
        file = {"name": "tea.csv", "mimeType": "text/csv", "buffer": CATALOGUE.encode("utf-8-sig")}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Publish", exact=True).click()
        expect(page.get_by_text("Published.")).to_be_visible()

        page.get_by_role("link", name="Agents").click()
        page.get_by_role("link", name="Support").click()
        page.get_by_role("link", name="New chat").click()
        expect(page.get_by_label("Test chat")).to_contain_text("Built-in router")
        price = chat(page, "How much is the jasmine green tea?")
        expect(price.locator(".reply")).to_contain_text("185.000 ₫")
        expect(price.get_by_role("link", name="Jasmine Green Tea")).to_be_visible()
        chat(page, "I'd like to order 2 Jasmine Green Tea")
        asked = chat(page, DETAILS)
        expect(asked.locator(".reply")).to_contain_text("370.000 ₫")
        asked.get_by_role("button", name="Place this order").click()
        order = page.locator(".turn", has_text="is placed").last
        expect(order.locator(".call", has_text="create_order")).to_contain_text("Succeeded")
        number = re.search(r"Order (\d+)", order.locator(".reply").inner_text())[1]

        page.get_by_role("link", name="Orders").click()
        expect(page.get_by_role("row", name=f"#{number}")).to_contain_text("2 × Jasmine Green Tea")

    with visit_as(browser, stack, "auditor") as page:
        page.get_by_role("main").get_by_role("searchbox").fill(number)
        page.get_by_role("link", name=f"Placed order {number}").click()
        expect(page.locator("li:target")).to_contain_text("Jasmine Green Tea")
        page.get_by_role("link", name="Verify chain").click()
        expect(page.get_by_label("Verification")).to_contain_text("This chain is valid")
