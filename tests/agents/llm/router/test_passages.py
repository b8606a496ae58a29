from agents.store.compact import compact
from knowledge.documents import Document, Section, bundle
from tests.agents.shopper import Shopper
from tests.catalogues import publish
from tests.documents import policy_pdf


def test_an_answer_quotes_the_relevant_sentences_and_names_the_page(shop, agent):
    publish(shop, policy_pdf(), "policy.pdf")
    shopper = Shopper(agent)
    assert shopper.talk("Is limescale damage covered by the warranty?").splitlines() == [
        "Limescale damage is not covered by the warranty.",
        "However, descaling is free in the first year.",
        "Source: Shop policy › Warranty, page 2",
    ]
    result = shopper.call("search_knowledge", query="limescale warranty")
    [found] = compact("search_knowledge", result.for_model())["results"]
    assert (found["title"], found["page"]) == ("Shop policy › Warranty", 2)
    assert result.citations[0].place.page == 2


def test_an_answer_from_a_web_page_gives_its_address(shop, agent):
    section = Section(("Đổi trả",), "Khách được đổi trả hàng trong 7 ngày.", anchor="doi-tra")
    publish(shop, bundle([Document("Chính sách", [section], "https://shop.example/cs")]), "a.pages.json")
    assert Shopper(agent).talk("Chính sách đổi trả thế nào?").splitlines() == [
        section.text,
        "Nguồn: Chính sách › Đổi trả",
        "https://shop.example/cs#doi-tra",
    ]
