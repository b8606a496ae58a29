"""What the router understands and says. A language is one module here, and one line below."""

from agents.llm.router.languages import english, vietnamese

LEXICONS = {"en": english.LEXICON, "vi": vietnamese.LEXICON}
PHRASES = {"en": english.PHRASES, "vi": vietnamese.PHRASES}
