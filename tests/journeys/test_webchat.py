"""A visitor orders through the widget on the shop's own site."""

import re

from PIL import Image
from playwright.sync_api import expect

from tests.journeys.pages import DETAILS, PHONE, accessibility_faults, visit_as
from tests.servers.loopback import Handler, Loopback

# As a browser does that blocks third-party cookies outright.
NO_STORAGE_IN_FRAMES = """if (parent !== window) for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });"""


class Site(Handler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Security-Policy", f"default-src {self.server.keepword}")
        self.end_headers()
        self.wfile.write(
            f'<!doctype html><html lang="en"><title>Shop</title><h1>Shop</h1>{self.server.embed}'.encode()
        )


def test_a_visitor_orders_through_the_widget_on_an_allowed_site_only(browser, stack):
    with (
        Loopback(Site) as site,
        visit_as(browser, stack, "operator") as desktop,
        browser.new_context() as context,
    ):
        allowed = f"http://localhost:{site.server_port}"  # Another site than 127.0.0.1, where the stack is.
        desktop.goto("/shops/demo/agents/support/channels/web/")
        desktop.get_by_label("Sites that may show the chat").fill(allowed)
        desktop.get_by_role("button", name="Connect").click()
        site.keepword, site.embed = stack.url, desktop.locator("code", has_text="<script").inner_text()
        shared = desktop.get_by_role("link", name="Open the chat").get_attribute("href")

        context.add_init_script(NO_STORAGE_IN_FRAMES)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(allowed)
        page.get_by_role("button", name="Open chat").press("Enter")
        chat = page.frame_locator("iframe")
        box = chat.get_by_role("textbox", name="Message")
        expect(box).to_be_focused()
        for fragment in ("Hello", f"I'd like to order 1 Sapa Mini Speaker. {DETAILS}"):
            page.keyboard.type(f"{fragment}\n")
        expect(chat.locator(".card")).to_contain_text("690.000")
        faults += accessibility_faults_within(page)
        chat.get_by_role("button", name="Confirm").click()
        expect(chat.locator(".card", has_text="Signed receipt")).to_contain_text("is placed")
        page.reload()
        expect(chat.locator(".card", has_text="Signed receipt")).to_be_visible()
        assert context.cookies() == []

        context.set_offline(True)
        box.fill("Thank you")
        box.press("Enter")
        expect(chat.get_by_role("alert")).to_contain_text("did not go through")
        expect(box).to_have_value("Thank you")
        context.set_offline(False)
        box.press("Escape")
        expect(page.get_by_role("button", name="Open chat")).to_be_focused()

        desktop.goto("/shops/demo/conversations/?q=Visitor")
        desktop.get_by_role("link", name="Visitor").first.click()  # The newest.
        desktop.get_by_role("textbox", name="Message").fill("It ships today.")
        desktop.keyboard.press("Enter")
        page.get_by_role("button", name="Open chat, 1 unread").click()
        expect(chat.get_by_text("It ships today.")).to_be_visible()
        desktop.get_by_role("button", name="Hand back").click()
        desktop.get_by_role("link", name="Memory").click()
        faults += accessibility_faults(desktop)

        with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
            page.goto(site.url)
        expect(page.get_by_role("button")).to_have_count(0)

    with browser.new_context(**PHONE, color_scheme="dark", locale="vi-VN") as context:
        page = context.new_page()
        page.goto(stack.url + shared)
        page.get_by_role("textbox", name="Tin nhắn").fill(f"Cho mình đặt 1 Sapa Mini Speaker. {DETAILS}")
        page.get_by_role("button", name="Gửi").tap()
        page.get_by_role("button", name="Không").tap()
        page.get_by_text("Không xác nhận").wait_for()
        page.reload()
        expect(page.locator(".card")).to_contain_text("Không xác nhận")
        assert faults + accessibility_faults(page) == []


def accessibility_faults_within(page):
    frame = page.frames[1]
    frame.viewport_size = frame.frame_element().bounding_box()
    return accessibility_faults(page) + accessibility_faults(frame)


def test_a_visitor_sends_a_photo_that_staff_see(browser, stack, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Taken with the camera on its side.
    Image.radial_gradient("L").resize((3136, 2000)).save(tmp_path / "photo.jpg", exif=exif)
    (tmp_path / "torn.jpg").write_text("No picture")
    with visit_as(browser, stack, "operator") as desktop, browser.new_context(**PHONE) as context:
        desktop.goto("/shops/demo/agents/support/channels/web/")
        desktop.get_by_role("button", name=re.compile("^(Connect|Save)$")).click()
        page = context.new_page()
        page.goto(stack.url + desktop.get_by_role("link", name="Open the chat").get_attribute("href"))

        def choose(name):
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name="Attach a photo").tap()
            chooser.value.set_files(tmp_path / name)

        choose("torn.jpg")
        expect(page.get_by_role("alert")).to_contain_text("cannot be sent")
        choose("photo.jpg")
        expect(page.get_by_role("button", name="Remove the photo")).to_be_visible()
        page.get_by_role("textbox", name="Message").fill("How much is the Sapa Mini Speaker?")
        page.get_by_role("button", name="Send").tap()
        expect(page.get_by_role("log")).to_contain_text("I cannot see pictures")
        expect(page.get_by_role("log")).to_contain_text("690.000")
        page.reload()
        expect(page.get_by_role("img", name="You: Photo")).to_have_js_property("naturalHeight", 1568)
        choose("photo.jpg")
        expect(page.get_by_role("button", name="Remove the photo")).to_be_visible()
        assert accessibility_faults(page) == []
        page.get_by_role("button", name="Remove the photo").tap()
        expect(page.get_by_role("button", name="Remove the photo")).to_be_hidden()

        desktop.goto("/shops/demo/conversations/?q=Visitor")
        desktop.get_by_role("link", name="Visitor").first.click()
        shown = desktop.get_by_role("img", name="Photo from the customer")
        expect(shown).to_have_js_property("naturalWidth", 1000)
