"""The router collects what a new shop's order needs. Wordings are model-labelled.

In a script, ` > ` separates a customer's messages.
"""

from uuid import uuid4

import pytest

from agents.policy.presets import CUSTOMER_SERVICE
from agents.store.terms import BankAccount, DiscountCode, ShippingRule
from tests.catalogues import publish

GOODS = """Name,Price,Stock,Description
Stone Mug,120.000 ₫,500,
Memory Card,90.000 ₫,500,
Loa Sóng Xanh,590.000 ₫,500,
Braided Aux Cable,79.000 ₫,500,"Dây âm thanh 3,5 mm."
"""
MUGS, LOA = "order 2 Stone Mugs", "cho mình 1 loa sóng xanh"
PHONE, HOME = "0912345678", "12 Lê Lợi, Quận 1, TP.HCM"
LAN = f"Lan, {PHONE}, {HOME}"
ALL = ("“Lan”", f"“{PHONE}”", f"“{HOME}”")
SUMMARIES = {
    f"cho e 2 day aux > {LAN}": ("2 × Braided Aux Cable",),
    f"cho e 2 dây aux > {LAN}": ("2 × Braided Aux Cable",),
    f"also an aux cable please > {LAN}": ("1 × Braided Aux Cable",),
    f"{MUGS} > also an aux cable please > {LAN}": ("2 × Stone Mug, 1 × Braided Aux Cable",),
    f"{MUGS} > {LAN} > also an aux cable please": ("2 × Stone Mug, 1 × Braided Aux Cable",),
    f"{MUGS} > {LAN} > yes > also an aux cable please": ("order: 1 × Braided Aux Cable",),
    f"{LOA} > {LAN}": ALL,
    f"{LOA} > Lan {PHONE} {HOME} nhé": ALL,
    f"{LOA} > Lan - {PHONE} - {HOME}": ALL,
    f"{LOA} > {HOME}, {PHONE}, Lan": ALL,
    f"{LOA} > Lan, {HOME}, {PHONE}": ALL,
    f"{LOA} > Lan\n{PHONE}\n12 Lê Lợi\nQuận 1, TP.HCM": ALL,
    f"{LOA} > Tên: Lan\nSĐT: {PHONE}\nĐịa chỉ: {HOME}": ALL,
    f"{LOA} > Lan > {PHONE} > {HOME}": ALL,
    f"{LOA} > {HOME} > {PHONE} > mình tên Lan": ALL,
    f"{LOA}, {LAN}": ALL,
    f"{MUGS}. {LAN}": (*ALL, "Please confirm"),
    f"{MUGS} > {LAN}": (*ALL, "Please confirm"),
    f"Stone Mug > {LAN}": (*ALL, "1 × Stone Mug"),
    f"Stone Mug > 3 please, {LAN}": (*ALL, "3 × Stone Mug"),
    f"Stone Mug > two of those. {LAN}": (*ALL, "2 × Stone Mug"),
    f"loa sóng xanh > 2 cái, {LAN}": (*ALL, "2 × Loa"),
    f"loa sóng xanh > Năm, {PHONE}, {HOME}": ("“Năm”", "1 × Loa"),
    f"order a Stone Mug > Dan, {PHONE}, 4 Trang Tien, Hanoi": ("“Dan”", "Please confirm"),
    f"{MUGS}. Name: Lan. Phone: 12345. Address: {HOME} > {PHONE}": ALL,
    f"{LOA} > Huy, {PHONE}, {HOME}": ("“Huy”", *ALL[1:]),
    f"{LOA} > Dung > {PHONE}, {HOME}": ("“Dung”", *ALL[1:]),
    f"{LOA} > ngo van phuong {PHONE} 5 hang bac ha noi": ("“ngo van phuong”", "“5 hang bac ha noi”"),
    f"{LOA} > Lan, 09123, {HOME} > {PHONE}": ALL,
    f"{LOA} > Lan, 0112345678, {HOME} > {PHONE}": ALL,
    f"{LOA} > Lan, {PHONE}, TP.HCM > {HOME}": ALL,
    f"{LOA} > Lan, {PHONE}, 12 Lê Lợi > Quận 1, TP.HCM": ALL,
    f"{LOA} > Lan, {PHONE}, 3 Trần Phú, Huế > {HOME}": ALL,
    f"{LOA} > {LAN} > nhầm, sđt 0987654321": ("“Lan”", "“0987654321”", ALL[2]),
    f"{LOA} > {LAN} > đổi địa chỉ thành 5 Hàng Bạc, Hà Nội": ("“Lan”", "“5 Hàng Bạc, Hà Nội”"),
    f"{MUGS} > {LAN} > change the name to Mai Tran": ("“Mai Tran”", *ALL[1:]),
    f"{MUGS} > make it 3 > {LAN}": (*ALL, "3 × Stone Mug"),
    f"{MUGS} > {LAN} > yes > order a Memory Card": (*ALL, "1 × Memory Card", "Payment: cash"),
    f"{MUGS} with code WELCOME10, pay by bank transfer > {LAN}": ("(WELCOME10)", "Payment: bank"),
    f"{LOA} mã welcome10, ck > {LAN}": (*ALL, "(WELCOME10)", ": chuyển khoản"),
    f"{LOA} > {LAN}, chuyển khoản nhé": (*ALL, ": chuyển khoản"),
    f"{LOA} > {LAN} > mã WELCOME10 > chuyen khoan duoc khong?": (*ALL, "(WELCOME10)", ": chuyển khoản"),
    f"{MUGS} > {LAN} > can I pay by bank transfer? > COD": (*ALL, "Payment: cash"),
    f"{MUGS} > {LAN} > card > bank transfer": (*ALL, "Payment: bank"),
    f"{MUGS} > {LAN} > code NOPE50 > yes": (*ALL, "Total: 260.000"),
    f"{MUGS} > {LAN} > code NOPE50 > WELCOME10": (*ALL, "(WELCOME10)"),
    f"{LOA}, mã NOPE50 > thôi không cần mã > {LAN}": (*ALL, "610.000"),
    f"{MUGS}, use code BIG > go on without it > {LAN}": (*ALL, "Total: 260.000"),
    f"{MUGS}, use code BIG > make it 3 > {LAN}": (*ALL, "(BIG)"),
    f"{MUGS}, code WELCOME10 > {LAN} > remove the code": (*ALL, "Total: 260.000"),
    f"{MUGS}, code WELCOME10 > {LAN} > yes > {MUGS}": (*ALL, "Total: 260.000"),
}
QUESTIONS = {
    "aux cable > Yes, that one": "To place the order",
    "aux cable > ok": "anything else",
    MUGS: "send me: the recipient's name, a phone number, the delivery address.",
    f"{MUGS} > {PHONE}": "send me: the recipient's name, the delivery address.",
    f"{MUGS} > hmm": "send me: the recipient's name, a phone number, the delivery address.",
    f"{MUGS} > Ann, 0112345678, 5 Hang Bac, Hanoi": "phone number doesn't look right",
    f"{MUGS} > Ann, {PHONE}, Hanoi": "looks incomplete",
    f"{MUGS} > Ann, {PHONE}, 12 High Street, Leeds": "only to: TP.HCM, Hà Nội",
    f"{MUGS}, use code BIG": "300.000",
    f"{MUGS}, I'll pay by card": "cash on delivery / bank transfer?",
    f"{MUGS} > never mind": "won't place",
}


@pytest.fixture
def talk(shop, rule, say, set_terms):
    set_terms(
        shipping=(ShippingRule(regions=("TP.HCM", "Hà Nội"), fee=20_000),),
        codes=(
            DiscountCode(code="WELCOME10", percent=10),
            DiscountCode(code="BIG", percent=20, minimum=300_000),
        ),
        ways_to_pay=("cash_on_delivery", "bank_transfer"),
        bank=BankAccount(bin="970436", number="0123456789", holder="SHOP"),
    )
    publish(shop, GOODS)
    rule(**CUSTOMER_SERVICE.rules.model_dump())

    def talk(script):
        customer = uuid4().hex
        return [say(message, customer=customer) for message in script.split(" > ")][-1]

    return talk


def test_the_summary_has_what_the_customer_gave(talk):
    def is_right(last, parts):
        return ("create_order", "pending") in last.calls and all(each in last.reply for each in parts)

    answers = ((script, talk(script)) for script in SUMMARIES)
    assert [f"{s} => {last.reply}" for s, last in answers if not is_right(last, SUMMARIES[s])] == []


def test_only_what_is_missing_or_at_fault_is_asked_for(talk):
    replies = ((script, talk(script).reply) for script in QUESTIONS)
    assert [f"{script} => {reply}" for script, reply in replies if QUESTIONS[script] not in reply] == []
