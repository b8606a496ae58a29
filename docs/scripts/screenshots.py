"""Takes the manual's screenshots from a new demo shop: `python -m docs.scripts.screenshots`."""

import re
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page

from tests.browser import chromium
from tests.journeys.pages import DETAILS, chat, visit_as
from tests.stack import Stack

IMAGES = Path(__file__).parents[1] / "images"
WINDOW = {"viewport": {"width": 1200, "height": 760}, "color_scheme": "light"}
SHOP = "/shops/demo"
PRICE_LIST = """Name,Price,Cost,Stock
Jasmine Green Tea,185.000 ₫,90.000 ₫,40
Lotus Tea,320.000 ₫,170.000 ₫,12
Clay Teapot,450.000 ₫,260.000 ₫,8
"""


def save(page: Page, name: str) -> None:
    """Save the window with a palette of 256 colours, which keeps the file small."""
    image = Image.open(BytesIO(page.screenshot())).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / f"{name}.png", optimize=True
    )


def review_upload(browser: Browser, stack: Stack) -> None:
    with visit_as(browser, stack, "merchant", **WINDOW) as page:
        page.goto(f"{SHOP}/knowledge/")
        file = {"name": "tea.csv", "mimeType": "text/csv", "buffer": PRICE_LIST.encode()}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Publish", exact=True).wait_for()
        save(page, "review")


def place_and_verify_order(browser: Browser, stack: Stack) -> None:
    with visit_as(browser, stack, "merchant", **WINDOW) as page:
        page.goto(f"{SHOP}/agents/support/")
        chat(page, "How much is the Sapa Mini Speaker?")
        chat(page, "I'll take two")
        chat(page, DETAILS).get_by_role("button", name="Place this order").click()
        reply = page.locator(".turn", has_text="is placed").locator(".reply")
        number = re.search(r"Order (\d+)", reply.inner_text())[1]
        save(page, "chat")
    stack.run("receipts", "checkpoint", "--shop", "demo")  # Seals the chain now, and not within a minute.
    with visit_as(browser, stack, "auditor", **WINDOW) as page:
        page.goto(f"{SHOP}/audit/?q={number}")
        page.get_by_role("link", name=f"Placed order {number}").click()
        page.get_by_role("link", name="Verify chain").click()
        page.wait_for_load_state()
        page.get_by_text("This chain is valid").wait_for()
        save(page, "audit")


def require_approval(browser: Browser, stack: Stack) -> None:
    with visit_as(browser, stack, "operator", **WINDOW) as page:
        page.goto(f"{SHOP}/policy/agents/support/")
        tool = page.get_by_role("group", name="Place orders")
        tool.locator("summary").click()
        tool.get_by_role("button", name="Add a limit").click()
        tool.get_by_label("What is tested").select_option("total")
        tool.get_by_label("Value").fill("2,000,000")
        tool.locator("summary", has_text="exceeds 2,000,000").wait_for()
        tool.evaluate("row => row.scrollIntoView({block: 'center'})")
        save(page, "policy")
        page.get_by_role("button", name="Review changes").click()
        page.get_by_label("Reason").fill("Check large orders")
        page.get_by_role("button", name="Publish").click()
        page.get_by_text("is published").wait_for()

        page.goto(f"{SHOP}/agents/support/?as=customer")
        chat(page, f"Order 1 Hoi An Turntable. {DETAILS}")
        chat(page, "Yes")
    with visit_as(browser, stack, "merchant", **WINDOW) as page:
        page.set_viewport_size({"width": 1360, "height": 760})  # Wide enough for the customer's pane.
        page.goto(f"{SHOP}/inbox/?show=all")
        page.locator(".queue li", has_text="Needs approval").get_by_role("link").click()
        page.get_by_role("button", name="Approve once").wait_for()
        save(page, "inbox")


def main() -> None:
    with Stack() as stack, chromium() as browser:
        for scene in (review_upload, place_and_verify_order, require_approval):
            scene(browser, stack)


if __name__ == "__main__":
    main()
