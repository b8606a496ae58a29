"""Puts messages into words: in one language, with one pair of forms of address."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from zoneinfo import ZoneInfo

from babel import Locale
from babel.dates import format_datetime
from babel.numbers import format_currency, format_decimal

from agents.base.catalogues import ENGLISH, catalogue, language_codes
from agents.base.language import language_of
from agents.base.messages import Message, Moment, Money, Text, Translations, phrase
from knowledge.money import SYMBOLS, decimal_places, money

FORMS = ("me", "Me", "you", "You")  # The placeholders that any translation may use.
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ME, _YOU = phrase("I"), phrase("you")
_DATE_PATTERN = phrase("EEEE d MMMM y, HH:mm")  # In the syntax of Unicode's CLDR.


@dataclass(frozen=True)
class Voice:
    language: str = ENGLISH
    me: str = ""
    """What the assistant calls itself. If it is empty, the catalogue says."""
    you: str = ""

    def answering(self, messages: Iterable[str]) -> "Voice":
        """Return a shop's voice for a customer's messages, newest first."""
        return self.speaking(language_of(messages, self.language))

    def speaking(self, language: str) -> "Voice":
        """Return a shop's voice in a language. Its forms of address are dropped in any but its own."""
        return self if language == self.language or language not in language_codes() else Voice(language)

    def say(self, text: Text) -> str:
        match text:
            case str():
                return text
            case tuple():
                return "".join(map(self.say, text))
            case Message(values=values):
                said = self._forms() | {name: self.say(value) for name, value in values.items()}
                return PLACEHOLDER.sub(lambda found: said.get(found[1], found[0]), self._translate(text))
            case Translations(by_language=by_language):
                return by_language.get(self.language) or by_language.get(ENGLISH, "")
            case Money():
                return self._money(text)
            case Moment(at=at, zone=zone):
                written = format_datetime(at, self._translate(_DATE_PATTERN), ZoneInfo(zone), self.language)
                return f"{written} ({_offset(at.astimezone(ZoneInfo(zone)))})"
            case _:
                return str(text) if self.language == ENGLISH else format_decimal(text, locale=self.language)

    def _translate(self, message: Message) -> str:
        return catalogue(self.language).gettext(message.id)

    def _forms(self) -> dict[str, str]:
        me, you = self.me or self._translate(_ME), self.you or self._translate(_YOU)
        return {"me": me, "Me": me[0].upper() + me[1:], "you": you, "You": you[0].upper() + you[1:]}

    def _money(self, value: Money) -> str:
        """Write an amount. English has the form of the tools' results, and no language rounds anything."""
        amount, currency = value.amount, value.currency
        if self.language == ENGLISH:
            return money(amount, currency)
        decimals = f".{'0' * decimal_places(amount, currency)}".rstrip(".")
        if not currency:
            return format_decimal(amount, f"#,##0{decimals}", self.language)
        pattern = Locale.parse(self.language).currency_formats["standard"].pattern.replace(".00", decimals)
        symbol = SYMBOLS.get(currency, currency)
        written = format_currency(amount, symbol, pattern, self.language, currency_digits=False)
        return written.replace("\N{NO-BREAK SPACE}", " ")


def _offset(at: datetime) -> str:
    """Return a time's zone as people write it: "GMT+7", "GMT-3:30" or "GMT"."""
    sign, hours, minutes = f"{at:%z}"[0], int(f"{at:%z}"[1:3]), f"{at:%z}"[3:5]
    return f"GMT{sign}{hours}:{minutes}".removesuffix(":00").removesuffix("+0")


IN_ENGLISH = Voice()  # For models, programs and receipts.


class Phrases(Enum):
    """A set of named messages. `make messages` puts each member's English in every catalogue."""

    def message(self, **values: Text) -> Message:
        return Message(id=self.value, values=values)

    def say(self, voice: Voice, **values: Text) -> str:
        return voice.say(self.message(**values))

    def is_in(self, text: str, *, at_end: bool = False) -> bool:
        """Whether a text has this message, in any language and with any forms of address and values."""
        templates = (catalogue(code).gettext(self.value) for code in language_codes())
        return any(_pattern(template, at_end).search(text) for template in templates)


@cache
def _pattern(template: str, at_end: bool) -> re.Pattern[str]:
    """Compile a template to search with. A placeholder at its start is left out, as it would be slow."""
    parts = PLACEHOLDER.split(re.sub(r"\A\{\w+\}", "", template))
    pieces = (
        (r"[^\n]{1,40}?" if part in FORMS else ".*?") if position % 2 else re.escape(part)
        for position, part in enumerate(parts)
    )
    return re.compile("".join(pieces) + r"\Z" * at_end, re.DOTALL)
