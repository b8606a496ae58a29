"""From a merchant's file to an auditor's verdict, in a browser, on the real stack."""

import re

from playwright.sync_api import expect

from tests.journeys.pages import chat, visit_as

CATALOGUE = "Tên sản phẩm;Giá;Tồn kho\r\nẤm trà Bát Tràng;450.000 ₫;8\r\nJasmine Green Tea;185.000 ₫;40\r\n"


def test_an_uploaded_product_is_ordered_and_its_receipt_verified(browser, stack):
    with visit_as(browser, stack, "merchant") as page:
        file = {"name": "tea.csv", "mimeType": "text/csv", "buffer": CATALOGUE.encode("utf-8-sig")}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Publish", exact=True).click()
        expect(page.get_by_text("Published.")).to_be_visible()

        page.get_by_role("link", name="Agents").click()
        page.get_by_role("link", name="Support").click()
        expect(page.get_by_label("Test chat")).to_contain_text("Built-in router")
        price = chat(page, "How much is the jasmine green tea?")
        expect(price.locator(".reply")).to_contain_text("185.000 ₫")
        expect(price.get_by_role("link", name="Jasmine Green Tea")).to_be_visible()
        asked = chat(page, "I'd like to order 2 Jasmine Green Tea")
        expect(asked.locator(".reply")).to_contain_text("370.000 ₫")
        asked.get_by_role("button", name="Place this order").click()
        order = page.locator(".turn", has_text="is placed")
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
