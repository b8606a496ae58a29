import pytest

from console.changes import SYSTEM
from console.errors import Refusal
from knowledge import faqs, questions
from knowledge.pipeline import publishing
from knowledge.questions import record_unanswered
from knowledge.search import search
from tests.catalogues import publish

FAQ = "Topic,Question,Answer\nDelivery,Do you ship abroad?,Only to Laos.\nGifts,Do you wrap gifts?,Yes.\n"


def answers(shop):
    return {record.title: record.entry.answer for record in shop.records.filter(live=True)}


def edit_shipping(shop):
    record = shop.records.get(live=True, title="Do you ship abroad?")
    return faqs.edit(SYSTEM, record, record.title, "Anywhere in Asia.")


def test_an_added_answer_is_found_at_once_and_can_be_deleted(shop):
    record = faqs.add(SYSTEM, shop, "Is there parking?", "Behind the pagoda.")
    assert [hit.record for hit in search(shop, "parking", embed=lambda text: None).good] == [record]
    again = faqs.add(SYSTEM, shop, "is there parking?", "No longer.")
    assert answers(shop) == {"is there parking?": "No longer."}
    faqs.delete(SYSTEM, again)
    assert answers(shop) == {}


def test_an_edit_keeps_other_columns_and_nothing_of_the_old_answer(shop):
    publish(shop, FAQ)
    entry = edit_shipping(shop).entry
    assert entry.fields == {"Question": entry.title, "Answer": "Anywhere in Asia.", "Topic": "Delivery"}
    assert entry.body == "Anywhere in Asia.\nDelivery"


def test_an_edit_lasts_until_its_row_changes_and_can_then_be_restored(shop):
    publish(shop, FAQ)
    edit_shipping(shop)
    kept = publish(shop, FAQ.replace("Yes.", "For a fee."))
    assert answers(shop) == {"Do you ship abroad?": "Anywhere in Asia.", "Do you wrap gifts?": "For a fee."}
    publish(shop, FAQ.replace("Laos", "Cambodia"))
    assert answers(shop)["Do you ship abroad?"] == "Only to Cambodia."
    publishing.restore(SYSTEM, kept)
    assert answers(shop)["Do you ship abroad?"] == "Anywhere in Asia."


def test_an_answer_from_a_file_is_deleted_in_the_file(shop):
    publish(shop, FAQ)
    with pytest.raises(Refusal, match="Delete its row there"):
        faqs.delete(SYSTEM, shop.records.first())


def test_questions_that_differ_only_in_spelling_are_counted_together(shop, other_shop):
    for text in ("Có chỗ đậu xe không?", "co cho  DAU xe khong", "?!", "Có chỗ đậu xe không\0"):
        record_unanswered(shop, text)
    record_unanswered(other_shop, "co cho dau xe khong")
    assert list(shop.questions.values_list("text", "count")) == [("Có chỗ đậu xe không?", 3)]


def test_a_full_list_drops_the_rarest_question_for_the_newest(shop, monkeypatch):
    monkeypatch.setattr(questions, "MAX_QUESTIONS", 3)
    for text in ("often", "often", "first", "second", "third"):
        record_unanswered(shop, text)
    assert sorted(shop.questions.values_list("text", flat=True)) == ["often", "second", "third"]
