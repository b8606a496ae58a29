"""Takes the manual's screenshots from a new demo shop: `python -m docs.scripts.screenshots`."""

from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, expect

from tests.browser import chromium
from tests.journeys.pages import chat, visit_as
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


def place_order(browser: Browser, stack: Stack) -> None:
    with visit_as(browser, stack, "merchant", **WINDOW) as page:
        page.goto(f"{SHOP}/agents/support/")
        chat(page, "How much is the Sapa Mini Speaker?")
        chat(page, "I'll take two").get_by_role("button", name="Place this order").click()
        page.locator(".turn", has_text="is placed").locator(".reply").wait_for()
        save(page, "chat")


def review_upload(browser: Browser, stack: Stack) -> None:
    with visit_as(browser, stack, "merchant", **WINDOW) as page:
        page.goto(f"{SHOP}/knowledge/")
        file = {"name": "tea.csv", "mimeType": "text/csv", "buffer": PRICE_LIST.encode()}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Publish", exact=True).wait_for()
        save(page, "review")


def main() -> None:
    with Stack() as stack, chromium() as browser:
        for scene in (place_order, review_upload):
            scene(browser, stack)


if __name__ == "__main__":
    main()
