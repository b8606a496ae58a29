"""What the browser journeys share."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

AXE = (Path(__file__).parents[1] / "vendor/axe-core/axe.min.js").read_text()
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
DETAILS = "Lan, 0912345678, 12 Lê Lợi, Quận 1, TP.HCM"  # What the demo shop needs for an order.
SESSIONS = {}  # Checking a password is slow on purpose, so each role does it once.

expect.set_options(timeout=30_000)


@contextmanager
def visit_as(browser, stack, role, also_allow=(), **options):
    """A page signed in through the form. Script errors, policy violations and outside requests fail."""
    faults, who = [], stack.sign_ins.get(role, role)  # A role in the demo shop, or someone's own sign-in.
    with browser.new_context(base_url=stack.url, **options) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request", lambda sent: sent.url.startswith((stack.url, *also_allow)) or faults.append(sent.url)
        )
        context.add_cookies(SESSIONS.get((stack, role), []))
        page.goto("/")
        if "/login/" in page.url:
            page.get_by_label("Email").fill(who.email)
            page.get_by_label("Password").fill(who.password)
            page.keyboard.press("Enter")
        page.wait_for_url("**/shops/**")
        SESSIONS[stack, role] = context.cookies()
        yield page
    assert faults == []


def accessibility_faults(page):
    """Serious and critical axe findings, and sideways scrolling."""
    page.evaluate(AXE)
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    faults = [
        f"{page.url} {each['id']}: {node['html'][:120]}"
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]
    if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
        faults.append(f"{page.url} is wider than the screen")
    return faults


def chat(page, text):
    """Sends a message in the test chat, and returns its turn once the reply has arrived, with no reload."""
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")
    turn = page.locator(".turn", has=page.locator(".theirs", has_text=text)).last
    turn.locator(".reply").wait_for()
    return turn
