"""Loads the gettext catalogues of the chat. A language is one file in `locale/`, and no code."""

import io
from functools import cache
from gettext import GNUTranslations
from pathlib import Path

from babel import Locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

FOLDER = Path(__file__).with_name("locale")
ENGLISH = "en"
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The characters of scripts that put no space between words, such as Thai and Chinese."""


@cache
def language_codes() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.po")))


def language_name(code: str, written_in: str = ENGLISH) -> str:
    return Locale.parse(code).get_display_name(written_in) or code


def own_name(code: str) -> str:
    """Return a language's name in that language, for a list to choose from."""
    return language_name(code, code).title()


@cache
def catalogue(code: str) -> GNUTranslations:
    """Return a language's translations. They are compiled here, so that a new file needs no build step."""
    compiled = io.BytesIO()
    with (FOLDER / f"{code}.po").open("rb") as file:
        write_mo(compiled, read_po(file))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))


def word_list(name: str, code: str) -> list[str]:
    """Return one of a language's lists of words, such as those that mean yes. It may have none."""
    words = catalogue(code).pgettext("words", name)
    return [] if words == name else words.split()
