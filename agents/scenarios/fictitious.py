"""Replaces the personal details in a conversation by made-up ones that a shop's checks treat alike."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import Any

from agents.llm.router.details import take_details
from agents.llm.router.languages import LEXICONS
from agents.models import Principal
from agents.runtime.erasure import mentions
from agents.store import delivery
from agents.store.reports import Declined
from agents.store.terms import Terms, terms_of
from console.text import normalized

NAMES = {
    "en": [f"{each} Example" for each in ("Alex", "Sam", "Robin", "Jamie", "Morgan", "Casey", "Taylor")],
    "vi": [f"{each} Văn Mẫu" for each in ("Nguyễn", "Trần", "Lê", "Phạm", "Hoàng", "Phan", "Bùi")],
}
STREETS = {"en": ("{} Example Street", "Sample Town"), "vi": ("{} Đường Ví Dụ", "Phường Mẫu")}
NO_ADDRESS = "Exampleville"  # In place of one that the shop found incomplete.
_HANDLE = re.compile(r"(?<![\w.+-])@[a-zA-Z]\w{2,}(?:\.\w+)*")
_BEFORE_A_PHONE = r"(?<![\w+])(?:\+\d{1,3}[ .-]?)?\(?\d{0,5}[).-]?"
_WORD = r"[A-ZÀ-ÞĂĐƠƯ][^\W\d]*"
_AN_ADDRESS = re.compile(
    rf"(?<![\w#.,])\d[\w/-]* ({_WORD})(?: {_WORD})*(?:, {_WORD}(?: {_WORD}| \d\d?\b)*){{2,}}"
)
_BEFORE_AN_ADDRESS = re.compile(
    r"\A[^,\d]*\d{4,}(?: [^\W\d]+)+ (?=\d)"
)  # As in "of order 1001 to 18 High St".
_LINK_KEY = re.compile(r"(payment|tracking)_link")
_CODE_KEY = re.compile(r"tracking(_number)?|tax_code")
_NOT_PEOPLE = ("items", "products", "variants", "results")  # A `name` under these is a product's.


class Kind(Enum):
    NAME = auto()
    PHONE = auto()
    EMAIL = auto()
    ADDRESS = auto()
    HANDLE = auto()
    LINK = auto()
    CODE = auto()


class Replacer:
    """Gives each detail one stand-in, however it is spelled."""

    def __init__(self, person: Principal, texts: Iterable[str], records: Any, language: str) -> None:
        """Find the details in `texts` that a person wrote, and in the JSON `records` of orders and calls."""
        self._terms, self._language = terms_of(person.shop), language if language in NAMES else "en"
        self._counts, self._made_up = Counter[Kind](), dict[str, str]()
        found = {normalized("NFC", text).strip(): kind for text, kind in _details(person, texts, records)}
        usable = mentions.usable(found) | {each for each in found if each.isdecimal() and len(each) > 6}
        self._kinds = {
            text: _kind_by_shape(text) or found[text]
            for text in sorted(usable & found.keys(), key=lambda each: (-len(each), each))
            if not mentions.is_published(person, text)
        }
        self._forms = [(self._pattern(text), text, False) for text in self._kinds]
        self._forms += [
            (pattern, text, True)
            for text in self._kinds
            for part, pattern in self._parts(text)
            if not mentions.is_published(person, part)
        ]
        self._any = re.compile("|".join(f"({form})" for form, _, _ in self._forms) or "(?!)")

    def __call__(self, value: Any) -> Any:
        """Replace the details in a text, or in every text of a JSON value."""
        if isinstance(value, dict):
            return {key: self(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [*map(self, value)]
        if type(value) is int and self._any.search(str(value)):
            value = str(value)
        return self._any.sub(self._replace, normalized("NFC", value)) if isinstance(value, str) else value

    def _pattern(self, text: str) -> str:
        if self._kinds[text] is Kind.PHONE:
            return _BEFORE_A_PHONE + mentions.spellings(text) if mentions.is_phone(text) else _exactly(text)
        if self._kinds[text] in (Kind.NAME, Kind.ADDRESS):
            return mentions.spellings(text)
        return _exactly(text)

    def _parts(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield what may stand alone for a detail, with its pattern: a street, or one word of a name."""
        if self._kinds[text] is Kind.ADDRESS and re.search(r"\d.* \w", street := text.split(",")[0]):
            yield street, mentions.spellings(street)
        for word in text.split() if self._kinds[text] is Kind.NAME else ():
            if word.isalpha() and len(word) >= mentions.SHORTEST:  # Any word begins a sentence in capitals.
                yield word.title(), rf"(?<=[\w,] ){word.title()}\b"

    def _replace(self, match: re.Match[str]) -> str:
        _, text, is_part = self._forms[(match.lastindex or 1) - 1]
        kind = self._kinds[text]
        key = re.sub(r"\D", "", text)[-mentions.PHONE_DIGITS :] if kind is Kind.PHONE else text.casefold()
        if key not in self._made_up:
            self._counts[kind] += 1
            self._made_up[key] = self._make_up(kind, text, self._counts[kind])
        made_up = self._made_up[key]
        if not is_part:
            return made_up
        return made_up.split(",")[0] if kind is Kind.ADDRESS else made_up.split()[0]

    def _make_up(self, kind: Kind, text: str, number: int) -> str:
        if kind is Kind.PHONE:
            return _phone(text, number, self._terms.country)
        if kind is Kind.ADDRESS:
            return _address(text, number, self._terms, self._language)
        names = NAMES[self._language]
        return {
            Kind.NAME: names[(number - 1) % len(names)],
            Kind.EMAIL: f"customer{number}@example.com",
            Kind.HANDLE: "@" * text.startswith("@") + f"example{number}",
            Kind.LINK: f"https://example.com/{number}",
            Kind.CODE: f"EXAMPLE{number}",
        }[kind]


def _details(person: Principal, texts: Iterable[str], records: Any) -> Iterator[tuple[str, Kind]]:
    """Yield what may be a personal detail. A later one knows its kind better than an earlier one."""
    yield person.handle.partition(":")[2], Kind.HANDLE
    yield person.label, Kind.NAME
    values = [*mentions.texts_in(_without_products(records))]
    for text in (*texts, *person.memories.values_list("text", flat=True)):
        values += [*_labelled_in(text), ("", text)]
        if not mentions.Mentions(frozenset(each for key, each in values if "address" in key and each)).are_in(
            text
        ):
            unlabelled = _AN_ADDRESS.finditer(text)  # "2 Lotus Tea, Ann Lee, Hanoi" has that shape too.
            values += [
                ("address", each[0]) for each in unlabelled if not mentions.is_published(person, each[1])
            ]
    for key, text in values:
        yield from ((each, Kind.PHONE) for each in mentions.IN_A_MESSAGE.findall(text))
        yield from ((each, Kind.HANDLE) for each in _HANDLE.findall(text))
        if _LINK_KEY.fullmatch(key) or _CODE_KEY.fullmatch(key):
            yield text, Kind.LINK if _LINK_KEY.fullmatch(key) else Kind.CODE
        elif mentions.IDENTIFYING.fullmatch(key):
            is_number = re.search("phone|mobile", key) and not re.search(r"[^\W\d]", text)
            yield text, Kind.ADDRESS if "address" in key else Kind.PHONE if is_number else Kind.NAME


def _labelled_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield the details that follow a label. What follows "the address" is not always one."""
    for lexicon in LEXICONS.values():
        for key, value in take_details(text, lexicon)[0].items():
            if key == "address" and (re.match(r"(\w+ )?\d|.*,", value) or lexicon.street.search(value)):
                yield key, _BEFORE_AN_ADDRESS.sub("", value)
            elif key == "phone" or (key == "name" and _is_a_name(value, text)):
                yield key, value


def _is_a_name(value: str, text: str) -> bool:
    """Whether it is neither a run of ordinary words, nor one that has a capital only for coming first."""
    words = len(value.split())
    return (value.istitle() or words < 4) and not (words == 1 and text.startswith(f"{value} "))


def _without_products(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_products(each) for key, each in value.items() if key not in _NOT_PEOPLE}
    return [*map(_without_products, value)] if isinstance(value, list | tuple) else value


def _kind_by_shape(text: str) -> Kind | None:
    if re.fullmatch(r"[^\s@/]+@[^\s@]+", text):
        return Kind.EMAIL
    return Kind.PHONE if mentions.is_phone(text) else None


def _exactly(text: str) -> str:
    return rf"(?<!\w)(?i:{re.escape(text)})(?!\w)"


def _phone(text: str, number: int, country: str) -> str:
    """Make up a number of the same country, which is valid only if the real one is."""
    import phonenumbers  # Slow to load.

    if not delivery.is_phone_number(text, country):
        return str(number).zfill(sum(map(str.isdigit, text)))
    is_international = text.startswith("+")
    region = phonenumbers.region_code_for_number(phonenumbers.parse(text)) if is_international else country
    example = phonenumbers.example_number_for_type(region or "", phonenumbers.PhoneNumberType.MOBILE)
    if example is None:
        return f"202555{100 + number:04}"  # Kept for fiction in North America.
    digits = str(example.national_number)
    for kept in range(3, len(digits)):  # As many zeros as the country's plan allows.
        example.national_number = int(digits[:kept].ljust(len(digits), "0")) + number
        if phonenumbers.is_valid_number(example):
            break
    forms = phonenumbers.PhoneNumberFormat
    written = phonenumbers.format_number(example, forms.E164 if is_international else forms.NATIONAL)
    return re.sub(r"[^\d+]", "", written)


def _address(text: str, number: int, terms: Terms, language: str) -> str:
    """Make up an address under the same shipping rule, which is complete only if the real one is."""
    rule = delivery.rule_for(text, terms.shipping)
    region = [each for each in (rule.regions if rule else ()) if delivery.is_in(text, each)][:1]
    try:
        delivery.check_details("", text, terms.model_copy(update={"checks_details": True}))
    except Declined:
        return region[0] if region else NO_ADDRESS
    street, town = STREETS[language]
    return ", ".join([street.format(number), town, *region])
