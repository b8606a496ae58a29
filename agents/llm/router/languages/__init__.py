"""What the router understands and says. A language is one module here, and one line below."""

from agents.base.language import Language
from agents.llm.router.languages import english, vietnamese

LEXICONS = {Language.ENGLISH: english.LEXICON, Language.VIETNAMESE: vietnamese.LEXICON}
PHRASES = {Language.ENGLISH: english.PHRASES, Language.VIETNAMESE: vietnamese.PHRASES}
