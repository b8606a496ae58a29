import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.search.language import Language, language_of
from knowledge.search.terms import WHOLE_CODE, parse_query, record_terms
from knowledge.search.words import words

quick = settings(derandomize=True, deadline=None, max_examples=100)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("tai nghe nay gia bao nhieu vay shop", Language.UNACCENTED_VIETNAMESE),
        ("shop co ban balo khong", Language.UNACCENTED_VIETNAMESE),
        ("cho minh hoi Scout Backpack con hang khong ạ", Language.UNACCENTED_VIETNAMESE),
        ("Shop có giao hàng không?", Language.VIETNAMESE),
        ("can i pay by card", Language.OTHER),
        ("long tan coat", Language.OTHER),
        ("can i switch to Thai", Language.OTHER),
        ("do you ship to Ha Noi or Da Nang, and how much is it?", Language.OTHER),
    ],
)
def test_vietnamese_is_recognised_with_or_without_accents(text, language):
    assert language_of(words(text)) is language


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Hi, how much is the Ayres Chambray?", ["ayres", "chambray"]),
        ("tai nghe nay gia bao nhieu vay shop", ["tai", "nghe"]),
        ("áo đỏ còn không", ["áo", "đỏ"]),
        ("who are you", ["who", "are", "you"]),
    ],
)
def test_the_topic_is_what_is_left_without_the_chat(text, topic):
    assert [word.typed for word in parse_query(text).topic] == topic


@quick
@given(st.text("aăâeêoôơuưdđĐ\u0301\u0300\u0323 -1"))
def test_both_unicode_forms_give_the_same_terms(text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert parse_query(composed) == parse_query(decomposed)
    assert record_terms(composed, "", []) == record_terms(decomposed, "", [])


@quick
@given(st.text(max_size=80))
def test_a_title_has_every_term_expected_by_a_query_for_it(text):
    counts, _ = record_terms(text, "", [])
    assert all(term.text in counts for term in parse_query(text).terms if term.expected)


@quick
@given(st.lists(st.text("ABx019", min_size=2, max_size=4), min_size=2, max_size=5), st.data())
def test_a_sku_meets_itself_however_either_is_punctuated(parts, data):
    written, asked = (
        data.draw(st.sampled_from(["", "-", " ", "/", ".", "_", "–"])).join(parts) for _ in "ab"
    )
    counts, _ = record_terms("Kettle", "", [written])
    wanted = WHOLE_CODE + "".join(parts).lower()
    assert wanted in counts
    assert wanted in {term.text for term in parse_query(f"is {asked.lower()} in stock?").terms}
