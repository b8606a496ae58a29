"""Questions that nothing answers, from the chat to Unanswered and back. Wordings are model-labelled."""

from pathlib import Path

import pytest
from django.urls import reverse

from agents.llm.router.phrases import Reply
from agents.ops import demo
from agents.runtime.erasure import customers
from console.changes import SYSTEM
from knowledge import embedding, faqs
from knowledge.search import search
from knowledge.search.vectors import embed_missing
from tests.catalogues import publish
from tests.servers.models import Say, call

GOODS = """Name,Price,Description
Stone Mug,$12.50,Holds 350 ml.
Travel Mug,$19.00,With a lid.
Hoi An Turntable,$300.00,A belt-drive record player.
"""
FAQ = """Question,Answer
What is your return policy?,"Return anything within 30 days, except a used mug."
How much does shipping cost?,It is $5.
"""
DISHWASHER, ANSWER = "Is the Stone Mug dishwasher safe?", "Yes, on the top rack."


@pytest.fixture(params=["keywords", "meaning"])
def index(request, shop):
    """Gives the records their vectors, or leaves the search to keywords."""
    embedding.prepare()
    return lambda: request.param == "meaning" and embed_missing(shop, 100)


@pytest.fixture
def goods(shop):
    publish(shop, GOODS)
    publish(shop, FAQ, "faq.csv")


def listed(shop):
    return list(shop.questions.order_by("pk").values_list("text", "product"))


def test_near_misses_on_the_demo_shop_are_not_known_and_are_listed(shop, say):
    embedding.prepare()
    for name in ("catalogue.csv", "faq.csv"):
        publish(shop, Path(demo.__file__).with_name(name).read_text(), name)
    embed_missing(shop, 100)
    asked = [
        "Shop có gói quà không?",
        "Shop có chỗ đậu xe ô tô không?",
        "Do you sell laptops?",
        "Do you have a student discount?",
    ]
    for question in asked:
        assert say(question).reply.startswith(("Sorry, I don't know", "Xin lỗi, mình không biết")), question
    assert "Hanoi" in say("Is delivery fast?").reply
    assert "Hoi An Turntable" in say("Do you sell record players?").reply
    assert listed(shop) == [(question, "") for question in asked]
    for name in ("Mekong Radio", "Bose SoundLink", "Marshall Party Speaker"):
        assert say(f"How much is the {name}?").reply.startswith(
            (Reply.DONT_KNOW.value, Reply.NOT_STATED.value)
        ), name


@pytest.mark.parametrize("name", ["Stone Mug", "Hoi An Turntable"])
def test_the_price_of_a_removed_product_is_not_known(shop, goods, index, say, name):
    publish(shop, "".join(line for line in GOODS.splitlines(keepends=True) if name not in line))
    index()
    reply = say(question := f"How much is the {name}?").reply
    assert reply.startswith((Reply.DONT_KNOW.value, Reply.NOT_STATED.value))
    assert "Return" not in reply
    assert listed(shop) == [(question, "")]


@pytest.mark.parametrize("script", [[DISHWASHER], ["How much is the Stone Mug?", "Is it dishwasher safe?"]])
def test_an_answer_stays_with_its_product(shop, goods, index, say, signed_in, script):
    index()
    chat = [say(message) for message in script][-1].turn.conversation_id
    assert listed(shop) == [(script[-1], "Stone Mug")]
    merchant = signed_in("merchant")
    page = merchant.get(reverse("questions", args=[shop.slug])).text
    assert "About Stone Mug" in page
    assert (link := reverse("conversation", args=[shop.slug, chat])) in page
    assert merchant.get(link).status_code == 200

    address = reverse("question", args=[shop.slug, shop.questions.get().pk])
    merchant.post(address, {"question": script[-1], "answer": ANSWER})
    index()

    assert listed(shop) == []
    expected = {
        DISHWASHER: True,
        "Can the stone mug go in the dishwasher?": True,
        "How much is the Stone Mug? > Is it dishwasher safe?": True,
        "How much is the Stone Mug? > dishwasher safe?": True,
        "How much is the Stone Mug?": False,
        "Is the Stone Mug microwave safe?": False,
        "Is the Travel Mug dishwasher safe?": False,
        "Is the glass mug dishwasher safe?": False,
        "Is the turntable dishwasher safe?": False,
        "Is it dishwasher safe?": False,
        "How much is the Hoi An Turntable? > Is it dishwasher safe?": False,
        "How much is the Stone Mug? > Is the record player dishwasher safe?": False,
    }
    assert {
        talk: ANSWER in [say(message, conversation=str(number)) for message in talk.split(" > ")][-1].reply
        for number, talk in enumerate(expected)
    } == expected


def test_one_question_has_an_answer_for_each_product_and_an_edit_keeps_it(shop, goods):
    mug = faqs.add(SYSTEM, shop, "Is it heavy?", "No.", "Stone Mug")
    faqs.add(SYSTEM, shop, "Is it heavy?", "Very.", "Hoi An Turntable")
    faqs.edit(SYSTEM, mug, mug.title, "A little.")
    for name, answer in (("Stone Mug", "A little."), ("turntable", "Very.")):
        hits = search(shop, f"Is the {name} heavy?").good
        assert [hit.record.entry.answer for hit in hits if hit.record.kind == "faq"] == [answer]


def test_an_answer_can_be_for_the_whole_shop(shop, goods, say, signed_in):
    say("Can the Stone Mug be engraved?")
    given = {"question": "Can it be engraved?", "answer": "Anything can.", "is_general": "on"}
    signed_in("merchant").post(reverse("question", args=[shop.slug, shop.questions.get().pk]), given)
    assert "Anything can." in say("Can it be engraved?", customer="bob").reply


def test_the_customers_words_are_listed_when_a_model_cannot_answer(shop, goods, model, say):
    def ask(message, *queries, reply, **who):
        model.script = [*(call("search_knowledge", query=query) for query in queries), Say(reply)]
        return say(message, **who)

    ann = ask(
        "Anywhere to leave my car?", "parking", reply="Please ask the shop."
    ).turn.conversation.principal
    ask(DISHWASHER, "Stone Mug", reply="The listing doesn't say.", customer="bob")
    ask("How big is your beaker?", "beaker", "Stone Mug", reply="It holds 350 ml.", customer="bob")
    ask("Where is the safe?", "vault", reply="I don't know.", customer=None)
    assert listed(shop) == [("Anywhere to leave my car?", ""), (DISHWASHER, "Stone Mug")]

    customers.erase(SYSTEM, ann)
    assert listed(shop) == [(DISHWASHER, "Stone Mug")]


def test_the_price_of_another_kind_is_not_given_as_the_answer(shop, say):
    publish(shop, "Tên,Giá\nMật ong rừng,250000\nTrà sen,120000\n")
    assert say("Mật ong giá bao nhiêu?").reply.startswith("Mật ong rừng")
    say(question := "Mật ong nhãn giá bao nhiêu?", customer="other")
    assert [text for text, _ in listed(shop)] == [question]
