import asyncio
import re
from base64 import b64encode
from datetime import timedelta
from io import BytesIO
from uuid import uuid4

import pytest
from django.test import Client
from django.utils import timezone
from PIL import Image

from agents.channels.webchat import CHANNEL, WebForm, views, visitors
from agents.models import Approval, Channel, Conversation, Principal, Rating, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import approvals, handoffs, inbox, reminders
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM, Actor
from console.errors import Refusal
from tests.catalogues import publish
from tests.servers.models import Raw, Say, call

STAFF = Actor("user:9", "mai@tea-house.test")


class Browser:
    def __init__(self, link, address="192.0.2.1", client=None):
        self.url, self.address, self.token = f"/chat/{link.uid}/", address, ""
        self.client = client or Client(enforce_csrf_checks=True)

    def ask(self, method, path, *data, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        send = getattr(self.client, method)
        return send(self.url + path, *data, headers=headers, REMOTE_ADDR=self.address, **options)

    def send(self, text, message_id=None, path="send", photo=b""):
        message = {"id": message_id or uuid4().hex, "text": text, "photo": b64encode(photo).decode()}
        response = self.ask("post", path, message, content_type="application/json")
        self.token = response.get("Keepword-Visitor", self.token)
        return response

    def say(self, text):
        assert self.send(text).status_code == 200
        return self.read()

    def read(self):
        for conversation in Conversation.objects.all():
            answer_waiting(conversation.pk)
        return self.ask("get", "history").text

    def click(self, asked, button="yes"):
        return self.ask("post", f"answer/{asked}", {button: ""})


def buttons(html):
    return re.findall(r'name="yes" value="([^"]+)"', html)


@pytest.fixture
def link(agent, monkeypatch):
    monkeypatch.setattr(inbox, "FRAGMENT_PAUSE", timedelta(0))
    return agent.links.create(kind=Channel.WEB, settings={"origins": ["https://shop.example"]})


def test_only_the_visitors_own_click_orders_and_only_they_see_it(link, teas, rule, shop, signed_in):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    ann, bob, message_id = Browser(link), Browser(link, client=signed_in("operator")), uuid4().hex
    ann.token = bob.token = "chosen by the visitor"

    assert 'id="typing"' in ann.send("Order 2 Lotus Tea", message_id).text
    ann.send("Order 2 Lotus Tea", message_id)
    asking = ann.read()
    (asked,) = buttons(asking)
    assert (asking.count("$25.00"), asking.count("Order 2 Lotus Tea")) == (1, 1)
    assert 'id="typing"' not in asking
    assert bob.click(asked).status_code == 404
    assert "Lotus" not in bob.say("<img src=x> Chào bạn, cho mình hỏi")
    assert "<img" not in bob.read()
    assert bob.click(asked).status_code == 404

    assert [ann.click(asked).status_code for _ in range(2)] == [200, 409]
    done = ann.read()
    order = shop.orders.get()
    assert done.count(f"Order {order.number} is placed") == 1
    assert "Signed receipt" in done
    assert "Confirmed" in done
    assert not buttons(done)
    assert "(Approved" not in done
    assert "create_order" not in done
    assert not Principal.objects.filter(is_staff=True).exists()
    assert ann.token not in str([*Principal.objects.values(), *Conversation.objects.values()])

    token = ann.token
    customers.erase(SYSTEM, Conversation.objects.earliest("pk").principal)
    assert not ann.read().strip()
    assert "Lotus" not in ann.say("Hello")
    assert ann.token != token


def test_later_replies_arrive_without_staffs_names_or_reasons(link, teas, rule):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    ann = Browser(link)

    waiting = ann.say("Cho mình đặt 2 Lotus Tea nhé")
    approval = Approval.objects.get()
    assert "Đang chờ cửa hàng duyệt" in waiting
    assert not buttons(waiting)
    assert ann.click(approval.uid).status_code == 404
    approvals.decide(STAFF, approval, agree=False)
    assert "Cửa hàng đã từ chối" in ann.read()
    handoffs.take_over(STAFF, approval.conversation)
    handoffs.send_staff_reply(STAFF, approval.conversation, "We are out of boxes.")
    seen = ann.read()

    assert "We are out of boxes." in seen
    assert "Nhân viên cửa hàng · " in seen
    assert not any(secret in seen for secret in (STAFF.label, approval.reason, "wrote to the customer"))
    assert 'id="typing"' not in ann.send("I see").text


def test_a_card_shows_each_product_found_that_the_reply_names(link, shop, model):
    publish(
        shop,
        "Name,Price,Stock,Image,Link\n"
        "Mug,$5,3,https://shop.example/mug.jpg,https://shop.example/mug\n"
        'Tall Mug,$7,0,"https://shop.example/tall.jpg, https://shop.example/side.jpg",https://shop.example/tall\n'
        "Tin <3 Mug,$9,2,javascript:a.jpg,javascript:alert(1)\n",
    )
    model.script = [call("search_products", query="mug"), Say("We have Tall Mug and Tin <3 Mug.")]

    cards = Browser(link).say("Any mugs?").partition('class="products"')[2].split("<li>")[1:]

    assert len(cards) == 2
    for shown in (
        'src="https://shop.example/tall.jpg"',
        'href="https://shop.example/tall"',
        "$7.00",
        "Sold out",
    ):
        assert shown in cards[0]
    assert "In stock" in cards[1]
    assert not re.search("<3|<img|href", cards[1])


def test_withheld_drafts_and_trouble_stay_with_staff(link, model):
    model.script = [Say("I have placed your order 4711."), Raw(401)]

    seen = Browser(link).say("Please order a teapot")

    assert "Sorry, I cannot finish" in seen
    assert "4711" not in seen
    assert Turn.objects.get().reply.trouble[:20] not in seen


def test_a_reminder_is_a_card_when_set_and_a_message_when_due(link, model, monkeypatch):
    model.script = [
        call("create_scheduled_task", reminderText="Steep the tea", runAt="in 1 hour"),
        Say("Right."),
    ]
    ann, later = Browser(link), timezone.now() + timedelta(minutes=62)

    was_set = ann.say("Hello")
    monkeypatch.setattr(timezone, "now", lambda: later)
    reminders.tick()
    seen = ann.read()

    assert "Signed receipt" in was_set
    assert seen.count("Steep the tea") == was_set.count("Steep the tea") + 1
    assert reminders.NOTE not in seen


def test_each_limit_answers_politely_and_bad_input_plainly(link, monkeypatch):
    for name, most in (("MESSAGES_PER_VISITOR", 2), ("MESSAGES_PER_ADDRESS", 3), ("VISITORS_PER_ADDRESS", 2)):
        monkeypatch.setattr(visitors, name, most)
    link.settings["messages"] = 6
    link.save()

    def sent(browser, times=1):
        return [browser.send("Hello").status_code for _ in range(times)]

    assert sent(Browser(link), 3) == [200, 200, 429]
    assert sent(Browser(link), 2) == [200, 429]
    assert [sent(Browser(link, f"2001:db8::{n}")) for n in (1, 2, 3)] == [[200], [200], [429]]
    last = Browser(link, "192.0.2.9")
    assert sent(last, 2) == [200, 429]
    assert "vui lòng chờ" in last.send("Hello", path="send?lang=vi").text
    assert Principal.objects.count() == 5
    assert {last.send(text).status_code for text in (" ", "x" * 2001, "a\0", "\ud800", 7)} == {422}
    as_a_form = f'{{"id": "{uuid4()}", "text": "Hello"}}'
    assert last.ask("post", "send", as_a_form, content_type="text/plain").status_code == 422


def test_open_streams_are_bounded_and_given_back(link, monkeypatch):
    for name, most in (("STREAMS_PER_VISITOR", 1), ("STREAMS_PER_ADDRESS", 2), ("MAX_STREAMS", 3)):
        monkeypatch.setattr(visitors, name, most)

    async def admitted():
        wanted = ["a1", "a2", "b1", "c1", "c2", "d3"]
        opened = [visitors.stream(visitors.Visitor(link, *each), 1, "topic") for each in wanted]
        accepted = [bool(await anext(each, None)) for each in opened]
        for each in opened:
            await each.aclose()
        return accepted

    assert asyncio.run(admitted()) == asyncio.run(admitted()) == [True, False, True, False, True, False]


def test_the_page_names_its_sites_and_says_when_it_is_off(link, settings):
    ann = Browser(link)
    page = ann.client.get(ann.url, headers={"Accept-Language": "vi-VN,en"})
    assert page["Content-Security-Policy"].endswith("frame-ancestors https://shop.example")
    assert "X-Frame-Options" not in page
    assert not page.cookies
    assert "Trợ lý AI" in page.text
    with pytest.raises(Refusal, match="KEEPWORD_URL"):
        CHANNEL.test(link)
    settings.PUBLIC_URL = "https://keepword.example"
    assert f"https://keepword.example{ann.url}" in CHANNEL.test(link)

    link.enabled, link.settings = False, {}
    link.save()
    page, refused = ann.ask("get", ""), ann.send("Hello")
    assert page["Content-Security-Policy"].endswith("frame-ancestors 'none'")
    assert "switched off" in page.text
    assert "<textarea" not in page.text
    assert refused.status_code == 403
    assert "switched off" in refused.text


def test_sites_are_read_as_origins_and_nothing_else():
    form = WebForm({"origins": "Shop.Example/cart, http://localhost:3000/\nhttps://*.trà.vn shop.example"})
    assert form.is_valid()
    assert form.cleaned_data["origins"] == [
        "https://shop.example",
        "http://localhost:3000",
        "https://*.xn--tr-kia.vn",
    ]
    for typed in ("*", "https://*", "*.com", "a.example;script-src", "'self'", "ftp://a.example", "a:b", "["):
        assert "is not a site" in WebForm({"origins": typed}).errors["origins"][0]


def test_a_visitors_photo_reaches_the_model_and_no_other_visitor(link, model):
    ann, bob = Browser(link), Browser(link)
    Image.new("RGB", (40, 30)).save(png := BytesIO(), "PNG")

    assert ann.send("", photo=png.getvalue()).status_code == 200

    (photo,) = re.findall(r'data-photo="(\w+)"', ann.read())
    assert model.requests[-1].pictures == [("image/jpeg", ann.ask("get", f"photos/{photo}").content)]
    assert bob.ask("get", f"photos/{photo}").status_code == 404
    bob.say("Hello")
    assert bob.ask("get", f"photos/{photo}").status_code == 404


def test_photos_are_limited_in_size_and_number_and_text_goes_on(link, monkeypatch):
    monkeypatch.setattr(visitors, "PHOTOS_PER_VISITOR", 1)
    ann = Browser(link)

    for size in (views.MAX_PHOTO_BYTES + 1, 2 * views.MAX_PHOTO_BYTES):
        refused = ann.send("", photo=bytes(size))
        assert (refused.status_code, "photo cannot be sent" in refused.text) == (422, True)
    assert [ann.send("", photo=b"<svg/>").status_code for _ in range(2)] == [200, 429]
    assert "could not open a photo" in ann.say("Hello")


def to_rate(html):
    return re.findall(r'name="good" value="([^"]+)"', html)


def test_a_visitor_rates_their_own_order_once_and_is_not_asked_again_for_a_week(link, teas, rule):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    ann, bob = Browser(link), Browser(link)
    assert not to_rate(bob.say("Thanks"))
    assert not to_rate(ann.say("Order 2 Lotus Tea"))
    (asked,) = to_rate(ann.say("yes"))

    assert bob.click(asked, "bad").status_code == 404
    assert (
        ann.click(Turn.objects.get(reply__layout__approvals__0__isnull=False).uid, "bad").status_code == 404
    )
    assert "Thank you for your rating" in ann.click(asked, "good").text
    assert not to_rate(ann.click(asked, "bad").text)
    assert Rating.objects.get().is_good

    assert not to_rate(ann.say("Thanks"))
    Conversation.objects.update(rating_asked_at=timezone.now() - timedelta(days=8))
    assert to_rate(ann.say("Thanks"))


@pytest.mark.parametrize(
    "farewell", ["cam on shop", "ขอบคุณค่ะ", "makasih kak", "好的谢谢你", "¡Gracias!", "Merci"]
)
def test_a_farewell_in_any_language_is_asked_for_a_rating(link, model, farewell):
    ann = Browser(link)
    ann.say("Hello")

    assert not to_rate(ann.say(f"{farewell}, delivery?"))
    assert to_rate(ann.say(farewell))


def test_no_rating_is_asked_while_a_person_is_awaited_or_if_the_shop_says_so(link, shop, signed_in):
    ann, bob = Browser(link), Browser(link)
    ann.say("I want to talk to a person")
    ann.say("Thanks")
    operator, page = signed_in("operator"), f"/shops/{shop.slug}/settings/"
    assert operator.get(page).context["form"]["asks_ratings"].value()
    operator.post(page, {"name": shop.name, "time_zone": shop.time_zone})
    bob.say("Hello")
    bob.say("Thanks")

    assert not Conversation.objects.exclude(rating_asked_at=None).exists()
