"""What the router understands. A language is one module here, and one entry below."""

from agents.llm.router.languages import english, vietnamese
from agents.llm.router.languages.base import Lexicon

LEXICONS = {"en": english.LEXICON, "vi": vietnamese.LEXICON}


def lexicon_of(language: str) -> Lexicon:
    """Return a language's lexicon, or English's if it has none."""
    return LEXICONS.get(language, english.LEXICON)
