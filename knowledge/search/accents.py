"""Guesses the accents of Vietnamese that was typed without them, since an embedder makes little of it."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from knowledge.search.words import Word, words

READ_CHARACTERS = 2000
# What a question is made of. A shop's records seldom have these, as they ask nothing.
_COMMON = """
    không, có, được, là, của, gì, nào, mình, thì, với, và, cho, vậy, rồi, chưa, đã, bị, ở, một, những, các,
    này, để, khi, phải, muốn, còn, hàng, giá, tôi, ơi, nhé, ạ, bao nhiêu, bao lâu, ở đâu, thế nào, như thế,
    tại sao, vì sao, làm sao, khi nào, mấy giờ, mấy ngày, cái gì, điều gì, có bán, có thể, được không
"""


def restore_accents(query: Sequence[Word], texts: Sequence[str]) -> str:
    """Spell each word as the texts, which are best first, spell it: beside the same neighbour if they can."""
    common = [words(phrase) for phrase in _COMMON.split(",")]
    written = [words(text[:READ_CHARACTERS]) for text in texts]
    alone = {phrase[0].plain: phrase[0].typed for phrase in common if len(phrase) == 1}
    paired: dict[tuple[str, str], tuple[str, str]] = {}
    for text in (*common, *written):
        for first, second in pairwise(text):
            paired.setdefault((first.plain, second.plain), (first.typed, second.typed))
    for word, _ in Counter(word for text in written for word in text).most_common():
        alone.setdefault(word.plain, word.typed)
    guesses = [alone.get(word.plain, word.typed) for word in query]
    for place, (first, second) in enumerate(pairwise(query)):
        guesses[place : place + 2] = paired.get((first.plain, second.plain), guesses[place : place + 2])
    return " ".join(
        guess if word.typed == word.plain else word.typed for word, guess in zip(query, guesses, strict=True)
    )
