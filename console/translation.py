"""Shows the console in each person's language.

Templates and views use Django's gettext. A message that is stored, signed, or written where there is no
Django, stays English and is marked with `console.text.N_`. It is translated by `localize` when it is shown.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product

from babel.messages.mofile import read_mo
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation

FOR_OTHERS = ("/api/", "/containers/", "/chat/", "/mcp/", "/healthz", "/metrics")  # Programs and customers.
MAX_LENGTH = 2000  # A longer text is shown in English.
MAX_SENTENCES = 6  # In one message.
MAX_DEPTH = 40  # Of messages that follow or hold one another. The rest is shown in English.
PLACEHOLDER = re.compile(r"\{\d+\}")
_SENTENCE_END = re.compile(r"(?<=[.?])\s+|(?<=[”:])\s+(?=[A-Z])")  # Or of a quotation or label before one.


@dataclass(frozen=True)
class _Value:
    """What stood in a message's placeholder. It is somebody's own text, and is kept, except in two cases.

    A value that ends a sentence is a message too, such as the reason for a refusal. And a translation writes
    `{0:words}` where the value is Keepword's own words, or a list of them, such as a role.
    """

    text: str
    language: str
    depth: int

    def __format__(self, spec: str) -> str:
        if self.text.endswith((".", "?") if spec == "words" else "."):
            return _localize(self.text, self.language, self.depth)
        if spec == "words":
            if phrase := _translate_message(self.text, self.language, self.depth):
                return phrase
            listed = re.split(", (?!or )", self.text)
            return ", ".join(_localize(each, self.language, self.depth) for each in listed)
        return self.text


def use_own_language(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Middleware that answers in the language that the person chose, or else in their browser's."""

    def handle(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(FOR_OTHERS):
            return get_response(request)
        chosen = getattr(request.user, "language", "") or translation.get_language_from_request(request)
        with translation.override(chosen):
            return get_response(request)

    return handle


def localize(message: object) -> str:
    """Translate an English message by finding its template in the catalogue. Unknown sentences are kept."""
    text, language = str(message), translation.get_language() or settings.LANGUAGE_CODE
    return text if language == settings.LANGUAGE_CODE or len(text) > MAX_LENGTH else _localize(text, language)


@lru_cache(maxsize=4096)
def _localize(text: str, language: str, depth: int = 0) -> str:
    """Translate the longest run of sentences at the start that is one message, and then the rest."""
    if depth > MAX_DEPTH:
        return text
    if translated := _translate_message(text, language, depth):
        return translated
    gaps = [*_SENTENCE_END.finditer(text)][:MAX_SENTENCES]
    for gap in reversed(gaps):
        head = text[: gap.start()]
        if (translated := _translate_message(head, language, depth)) or gap is gaps[0]:
            return f"{translated or head}{gap[0]}{_localize(text[gap.end() :], language, depth + 1)}"
    return text


def _translate_message(text: str, language: str, depth: int) -> str | None:
    stops = ("", ".") if text.endswith(".") else ("",)  # A label may stand as a sentence: "Expired."
    for (literals, target), stop in product(_templates(language), stops):
        if (values := _values_between(literals, text.removesuffix(stop))) is None:
            continue
        if not literals[0] and ". " in values[0] and not values[0].endswith("."):
            continue  # The first value would take in the sentences before this message.
        after = values[-1].partition(". ")[2] if values and literals[-1] + stop == "." else ""
        if after and _localize(f"{after}.", language, depth + 1) != f"{after}.":
            continue  # The last value would take in the next message.
        return target.format(*(_Value(each, language, depth + 1) for each in values)) + stop
    return None


def _values_between(literals: list[str], text: str) -> list[str] | None:
    """Return what stands between a template's literal parts, or None if the text does not fit it."""
    first, *others = literals
    if not others:
        return [] if text == first else None
    if not (text.startswith(first) and text[len(first) :].endswith(others[-1])):
        return None
    values, rest = [], text[len(first) :].removesuffix(others[-1])
    for literal in others[:-1]:
        value, found, rest = rest.partition(literal) if literal else ("", "", rest)
        if found != literal:
            return None
        values.append(value)
    return [*values, rest]


@cache
def _templates(language: str) -> list[tuple[list[str], str]]:
    """Return each marked message as its literal parts, with its translation. The most specific come first."""
    with files("console").joinpath(f"locale/{language}/LC_MESSAGES/django.mo").open("rb") as file:
        marked = [each for each in read_mo(file) if each.context in ("message", b"message")]
    templates = [(PLACEHOLDER.split(str(each.id)), str(each.string)) for each in marked]
    return sorted(templates, key=lambda each: -sum(map(len, each[0])))
