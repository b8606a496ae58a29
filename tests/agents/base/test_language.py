import unicodedata
from pathlib import Path

import pytest

from agents.base.language import is_in, language_of

SENTENCES = {
    "en": [
        "How much is the Trà Sen Tây Hồ?",
        "I'd like 2 bánh mì đặc biệt please",
        "Can I order a café crème?",
        "my name is Nguyễn Văn Đông, please ship to Đà Nẵng",
        "don't cancel",
        "do you have the 茉莉花茶",
        "where is my order",
        "is the pour over kettle in stock",
    ],
    "vi": [
        "Loa này giá bao nhiêu?",
        "loa nay gia bao nhieu",
        "dat 1 loa",
        "cho minh 2 cai",
        "huy don 1001",
        "Hoodie with Pocket and Logo còn hàng không",
        "MÌNH MUỐN ĐẶT HÀNG",
        "con mau den ko",
        "toi muon mua cai de ban la",
        unicodedata.normalize("NFD", "có chống nước không"),
    ],
    "th": ["อันนี้ราคาเท่าไหร่คะ", "Stone Mug มีสีดำไหม", "ขอยกเลิกออเดอร์ 1001", "เอา 2 ชิ้นครับ"],
    "id": ["harganya berapa kak", "saya mau pesan 2 Stone Mug", "ada warna hitam ga", "pesanan belum sampai"],
    "zh": ["这个多少钱", "我要两个 Stone Mug", "請問有黑色的嗎", "帮我取消订单1001"],
    "es": ["¿Cuánto cuesta la taza?", "quiero 2 Stone Mug", "donde esta mi pedido", "tienen envio a Madrid"],
    "fr": ["Combien coûte la tasse ?", "je voudrais 2 Stone Mug", "ou est ma commande", "vous livrez à Lyon"],
}
NO_SENTENCES = [
    *(
        "2",
        "M",
        "#1001",
        "",
        "👍",
        "ok",
        "yes",
        "thanks",
        "hi",
        "hello",
        "ok thank you",
        "yes please",
        "cancel",
    ),
    *("oui", "sí, gracias", "好的，谢谢", "ขอบคุณค่ะ", "terima kasih", "cảm ơn"),
    *("Stone Mug", "Hoodie with Pocket and Logo", "trà sen tây hồ", "茉莉花茶", "ชาเขียวมะลิ", "Les Paul"),
    *("crema de manos con aceite de oliva", "tarte au citron et à la crème"),
    *("12 Lê Lợi", "so nha 12 duong le loi quan 1", "12 rue de la Paix", "Calle de los Reyes 5, Madrid"),
    *("Jl. Sudirman no 5, Jakarta", "99 ถนนสุขุมวิท เขตวัฒนา", "上海市南京路100号", "12 Main Street, apt 4"),
]
FOREIGN = Path(__file__).with_name("foreign.txt").read_text().splitlines()  # Model-written.
REPLIES = [
    *("Done!", "Sure.", "Cancelled.", "You're welcome, Aarav!", "It's $12.50, and we have 3 left.", "👍", ""),
    "The Trà Sen Tây Hồ ships to 12 Rue de Rivoli, Paris.",
    "Write to help@shop.test or see https://shop.test/devoluciones.",
    *("Dạ vâng ạ.", "Xong rồi ạ!", "Da em da huy don roi a.", "Dạ đơn từ 500k được freeship ạ."),
    "Dạ mẫu Hoodie Basic còn size M, chị chuyển khoản qua Vietcombank nhé.",
]


@pytest.mark.parametrize("code", SENTENCES)
def test_a_real_sentence_switches_the_language(code):
    for before in SENTENCES.values():
        found = {text: language_of([text, before[0]]) for text in SENTENCES[code]}
        assert found == dict.fromkeys(found, code)


@pytest.mark.parametrize("code", SENTENCES)
def test_a_courtesy_number_name_or_address_keeps_the_language(code):
    found = {text: language_of([text, SENTENCES[code][0]]) for text in NO_SENTENCES}
    assert found == dict.fromkeys(found, code)


@pytest.mark.parametrize("default", ["en", "vi", "th"])
@pytest.mark.parametrize("text", ["ok", "hi", "thanks", "yes", "2", "Stone Mug", "12 Lê Lợi, Quận 1"])
def test_the_shops_language_holds_until_a_message_shows_another(text, default):
    assert language_of([text], default) == language_of([], default) == default


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Alo", "vi"),
        *(("xin chào", "vi"), ("cam on shop", "vi"), ("mâm đĩa than", "vi"), ("hola", "es")),
        *(("Bonjour", "fr"), ("你好", "zh"), ("สวัสดีค่ะ", "th"), ("注文をキャンセルしたい", "en")),
    ],
)
def test_a_hint_decides_while_there_is_no_sentence(text, code):
    assert language_of(["2", text, "hello"]) == code


@pytest.mark.parametrize(
    ("order", "address", "code"),
    [
        ("ขอสั่ง Stone Mug 2 ใบค่ะ", "99 ถนนสุขุมวิท เขตวัฒนา", "th"),
        ("我要订购 2 个 Stone Mug", "上海市南京路100号", "zh"),
        ("quiero 2 Stone Mug", "Calle de los Reyes 5, Madrid", "es"),
        ("je voudrais 2 Stone Mug", "12 rue de la Paix", "fr"),
        ("cho minh 2 cai", "so nha 12 duong le loi quan 1", "vi"),
    ],
)
def test_a_first_message_that_orders_and_gives_an_address_sets_the_language(order, address, code):
    assert language_of([f"{order}, {address}"]) == code
    assert language_of([address]) == "en"


@pytest.mark.parametrize(
    "details",
    ["Name: Lan. Phone: 0912345678. Address: 12 Lê Lợi, Quận 1", "Address: 12 lê lợi, bến nghé, sài gòn"],
)
def test_english_labels_hint_at_english_whatever_the_address(details):
    assert language_of([details, "Stone Mug"], "vi") == language_of([details]) == "en"
    assert language_of([details, "cho mình 2 cái loa"]) == "vi"


def test_english_and_vietnamese_replies_are_in_those_languages():
    assert [text for text in REPLIES if not is_in(text, ("en", "vi"))] == []
    assert not is_in("Dạ vâng ạ.", ("en",))


@pytest.mark.parametrize(
    "around", ["{}", "I have looked at your order. {}\nThanks!", "Dạ vâng ạ. {}\nChị cần gì ạ?"]
)
def test_one_sentence_in_any_other_language_is_noticed(around):
    assert [text for text in FOREIGN if is_in(around.format(text), ("en", "vi"))] == []
