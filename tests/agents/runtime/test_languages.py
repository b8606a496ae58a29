"""Conversations in other languages and forms of address, and approvals that outlast their wording."""

import json
import shutil
import sys
from datetime import timedelta

import pytest

from agents.base import catalogues
from agents.base.notices import Notice
from agents.base.voice import Voice
from agents.models import Approval, Channel, Conversation, Grant, Intervention, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import approvals, inbox, prompts
from agents.runtime.turn import answer_waiting
from audit import content
from audit.protocol.canonical import sha256
from console.changes import Actor
from console.models import Shop
from tests import translations
from tests.agents.channels.test_webchat import Browser, buttons
from tests.catalogues import publish
from tests.servers.models import Say, call

STAFF = Actor("user:1", "operator@tea-house.test")
ORDER = call("create_order", items=[{"product": "Lotus Tea", "quantity": 2}])
IN_VIETNAMESE = "Cho mình đặt 2 Lotus Tea nhé"


@pytest.fixture(autouse=True)
def orders_are_confirmed(teas, rule):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})


@pytest.fixture
def write_catalogue(tmp_path, monkeypatch):
    """Writes a catalogue, made from the Vietnamese one, into a copy of the folder, as if before a restart."""

    def forget():
        for name, module in [*sys.modules.items()]:
            if name.startswith(("agents.base", "agents.policy.consent", "agents.runtime.guard")):
                for each in vars(module).values():
                    getattr(each, "cache_clear", lambda: None)()

    def write_catalogue(code, reword):
        catalogue = translations.read(folder / "vi.po")
        for each in [*catalogue]:
            if each.id and not each.context:
                each.string = reword(each)
            elif each.id and code != "vi":
                catalogue.delete(each.id, each.context)
        translations.write(folder / f"{code}.po", catalogue)
        forget()

    folder = shutil.copytree(catalogues.FOLDER, tmp_path / "locale")
    monkeypatch.setattr(catalogues, "FOLDER", folder)
    yield write_catalogue
    monkeypatch.setattr(catalogues, "FOLDER", translations.FOLDER)
    forget()


def reworded(message):
    return message.string.replace("Tổng cộng", "Thành tiền").replace("đơn hàng", "đơn").replace("nhé", "ạ")


def set_voice(language, me="", you=""):
    Shop.objects.update(language=language, calls_itself=me, calls_customer=you)


def heard():
    answer_waiting(Turn.objects.latest("pk").conversation_id)
    return Turn.objects.latest("pk").reply.text


def test_a_new_language_is_one_file(write_catalogue, say, model, shop):
    german = {
        Notice.CONFIRM.value: "Bitte, {you}:\n{request}\nSagen Sie “jawohl” oder “nimmer”.",
        "Place this order": "Bestellen",
        "you": "werter Gast",
    }
    write_catalogue("de", lambda message: german.get(message.id, ""))
    set_voice("de")
    model.script = [ORDER, Say("Danke.")]

    assert say("2 Lotus Tea").reply == (
        "Bitte, werter Gast:\nBestellen: 2 × Lotus Tea. Total: 25,00 $.\nSagen Sie “jawohl” oder “nimmer”."
    )
    say("jawohl")
    assert shop.orders.count() == 1


@pytest.mark.parametrize(
    ("language", "yes", "no"),
    [
        ("vi", "đồng ý", "không"),
        ("th", "ยืนยัน", "ไม่"),
        ("id", "ya", "tidak"),
        ("zh", "确认", "不用"),
        ("es", "sí", "no"),
        ("fr", "oui", "non"),
    ],
)
def test_the_words_that_a_request_names_answer_it_in_the_shops_language(say, model, shop, language, yes, no):
    set_voice(language)
    model.script = [ORDER, ORDER, Say()]

    last_line = say("2 Lotus Tea").reply.rpartition("\n")[2]
    assert yes in last_line
    assert no in last_line
    assert say(no).reply.startswith(Notice.WITHDRAWN.say(Voice(language), request=""))
    assert say("2 Lotus Tea").reply.endswith(last_line)
    say(yes)
    assert shop.orders.count() == 1


def test_a_shop_sets_its_forms_of_address_for_its_own_language(say, signed_in):
    chosen = {"language": "vi", "calls_itself": "em", "calls_customer": "anh/chị"}
    page, operator = "/shops/tea-house/settings/", signed_in("operator")
    assert "Tiếng Việt" in operator.get(page).text
    assert (
        operator.post(page, {"name": "Tea", "time_zone": "UTC", **chosen, "language": "xx"}).status_code
        == 200
    )
    assert operator.post(page, {"name": "Tea", "time_zone": "UTC", **chosen}).status_code == 302

    assert say(IN_VIETNAMESE).reply.startswith("Anh/chị xác nhận giúp em nhé:\n")
    assert say("ok").reply.startswith("Đã đặt đơn hàng")
    assert say("I would like to order 1 Clay Teapot").reply.startswith("Please confirm:\n")
    assert "In Vietnamese, call yourself “em” and call the user “anh/chị”." in prompts.system_prompt(
        Conversation.objects.get(), "", ""
    )


@pytest.mark.parametrize("voice", [Voice("vi", "em", "chị"), Voice("th"), Voice("fr")], ids=str)
def test_a_models_copy_of_the_request_to_confirm_is_withheld(say, model, voice):
    set_voice("vi", "em", "chị")
    model.script = [Say(Notice.CONFIRM.say(voice, request="").partition("\n")[0] + "\nLotus Tea"), ORDER]

    say(IN_VIETNAMESE)

    assert Intervention.objects.get().kind == "written_call"


def test_a_yes_holds_after_the_translation_and_the_forms_of_address_change(write_catalogue, say, shop):
    assert "Đặt đơn hàng này: 2 × Lotus Tea. Tổng cộng" in say(IN_VIETNAMESE).reply
    write_catalogue("vi", reworded)
    set_voice("vi", "em", "chị")

    assert say("đồng ý").reply == "Đã đặt đơn 1001: 2 × Lotus Tea. Thành tiền: 25,00 $."
    assert shop.orders.count() == 1


def test_the_web_chat_keeps_its_cards_after_the_translation_changes(write_catalogue, agent, monkeypatch):
    monkeypatch.setattr(inbox, "FRAGMENT_PAUSE", timedelta(0))
    ann = Browser(agent.links.create(kind=Channel.WEB))
    ann.click(*buttons(ann.say(IN_VIETNAMESE)))
    ann.read()
    write_catalogue("vi", reworded)

    seen = ann.ask("get", "history?lang=fr")

    assert (seen.text.count("25,00 $"), seen.text.count("Thành tiền")) == (2, 2)
    assert "Trả lời “đồng ý”" not in seen.text
    assert seen["Content-Language"] == "vi"


@pytest.mark.parametrize(
    ("browser", "shown"), [("de, zh-CN;q=0.8, en;q=0.5", "zh"), ("de", "th"), ("", "th")]
)
def test_the_web_chat_opens_in_the_browsers_language_or_else_the_shops(agent, client, browser, shown):
    set_voice("th")
    link = agent.links.create(kind=Channel.WEB)

    assert f'<html lang="{shown}">' in client.get(f"/chat/{link.uid}/", HTTP_ACCEPT_LANGUAGE=browser).text


def as_version_1_stored_it(approval):
    proposal = {
        "wordings": {
            "en": {"title": "Place this order", "detail": "2 × Lotus Tea. Total: $25.00."},
            "vi": {"title": "Đặt đơn hàng này", "detail": "2 × Lotus Tea. Tổng cộng: $25.00."},
        },
        "figures": {"total": "25", "quantity": "2", "product": "Lotus Tea"},
        "command": None,
        "needs_staff": "",
        "subjects": [],
    }
    dumped = json.dumps(proposal, ensure_ascii=False, separators=(",", ":"))
    approval.fingerprint = sha256(f"create_order {approval.call.fingerprint} {dumped}".encode())
    approval.content = content.store(approval.conversation.chain_id, {"proposal": proposal, "reason": ""})
    approval.save()
    Grant.objects.update(fingerprint=approval.fingerprint)


@pytest.mark.parametrize("is_from_version_1", [False, True])
@pytest.mark.parametrize(("price", "orders"), [("$12.50", 1), ("$13.00", 0), ("€12.50", 0)])
def test_a_yes_holds_only_at_the_same_price_and_currency(say, shop, is_from_version_1, price, orders):
    say(IN_VIETNAMESE)
    if is_from_version_1:
        as_version_1_stored_it(Approval.objects.get())
    publish(shop, f"Name,Price,Stock\nLotus Tea,{price},100\nClay Teapot,{price},100\n")

    reply = say("đồng ý").reply

    assert shop.orders.count() == orders
    assert Notice.CHANGED.is_in(reply) == Notice.CONFIRM.is_in(reply) == (not orders)


def test_a_standing_permission_from_version_1_still_holds(say, rule, shop):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    say("Order 2 Lotus Tea")
    approvals.decide(STAFF, Approval.objects.get(), agree=True, always=True)
    heard()
    say("Cancel order 1001")
    as_version_1_stored_it(Approval.objects.get())

    assert "Order 1002 is placed" in say("Order 2 Lotus Tea", conversation="c2").reply


def test_news_that_version_1_queued_is_sent_in_the_customers_language(say):
    conversation = say("Chào shop, cho mình hỏi").turn.conversation
    inbox.add_turn(conversation, "n", "(Cancelled.)", Turn.Kind.NOTICE, en="It is cancelled.", vi="Đã hủy.")

    assert heard() == "Đã hủy."
