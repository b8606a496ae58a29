import pytest

from knowledge.search import search
from knowledge.search.accents import restore_accents
from knowledge.search.words import words
from tests.knowledge.search.test_search import CATALOGUE, publish


@pytest.mark.parametrize(
    ("typed", "restored"),
    [
        ("mua ao mua", "mua áo mưa"),
        ("ban go gia bao nhieu", "bàn gỗ giá bao nhiêu"),
        ("bán go XL-2 khong", "bán gỗ xl 2 không"),
    ],
)
def test_a_word_is_spelled_as_the_records_spell_it_beside_its_neighbour(typed, restored):
    assert restore_accents(words(typed), ["Mua áo mưa", "Bàn gỗ", "Bán buôn, bán lẻ"]) == restored


def test_a_question_without_accents_is_embedded_with_them(shop):
    publish(shop, CATALOGUE)
    embedded = []
    search(shop, "tai nghe chong on nao vay", embed=embedded.append)
    assert embedded == ["tai nghe chống ồn nào vậy"]
