import pytest

from knowledge import embedding
from knowledge.documents import Document, Section, passages
from knowledge.search import products_named, search
from knowledge.search.vectors import embed_missing
from tests.knowledge.search.test_search import CATALOGUE, by_keyword, entry, keys, publish


def document(title, sections):
    return passages([Document(title, [Section((heading,), text) for heading, text in sections.items()])])


MANUAL = document(
    "Sony headphones manual",
    {f"Step {n}": f"Hold the Sony WH-1000XM5 headphones' button for {n} seconds. " * 4 for n in range(60)},
)
POLICY = document(
    "Terms", {"Shipping": "Free shipping starts at $75. Below that it is $7.", "Privacy": "We sell no data."}
)
MUGS = [entry(f"mug{n}", f"Mug {n}, free shipping", "Free shipping") for n in range(60)]


def scores(shop, query, entries):
    wanted = {each.key for each in entries}
    hits = by_keyword(shop, query, limit=100).hits
    return {hit.record.key: (hit.score, hit.good) for hit in hits if hit.record.key in wanted}


@pytest.mark.parametrize(
    ("first", "added", "query"),
    [(CATALOGUE, MANUAL, "Sony WH-1000XM5"), (CATALOGUE, MANUAL, "sony"), (POLICY, MUGS, "free shipping")],
)
def test_documents_and_products_do_not_change_each_others_scores(shop, first, added, query):
    publish(shop, first)
    alone = scores(shop, query, first)
    publish(shop, added)
    assert scores(shop, query, first) == alone != {}


def test_a_long_document_leaves_room_for_the_product(shop):
    publish(shop, CATALOGUE + MANUAL)
    assert "sony" in keys(by_keyword(shop, "Sony WH-1000XM5 headphones button").good[:3])
    assert keys(by_keyword(shop, "Sony headphones", passages=False).hits) == ["older", "sony"]
    assert products_named(shop, "Sony WH-1000XM5 headphones button") == ("Tai nghe Sony WH-1000XM5",)


def test_a_large_catalogue_leaves_room_for_the_passage(shop):
    publish(shop, MUGS + POLICY)
    results = by_keyword(shop, "free shipping")
    assert POLICY[0].key in keys(results.good[:3])
    assert len(results.hits) == 10


def test_a_passage_is_found_by_the_meaning_of_its_end_and_not_for_any_question(shop):
    embedding.prepare()
    filler = "These terms (v. 1.2.3, §4.5, no. 6/7-8) bind us; see §9.1, §9.2 and §9.3. " * 6
    ending = "If you dislike a purchase, send it back within a month and we refund you in full."
    publish(shop, POLICY + document("Terms", {"Other": filler + ending * 3}))
    embed_missing(shop, 100)

    best = search(shop, "Can my money be reimbursed?").hits[0]
    assert (best.record.title, best.keyword, best.meaning > 0.25) == ("Terms › Other", 0, True)
    assert not search(shop, "Are you hiring?").confident
