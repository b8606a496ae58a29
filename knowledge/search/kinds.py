"""Reads what kind of thing a product is from its name and category, and makes the terms it is listed under.

A name's kind is its head noun: the last in English ("Backpack Rain Cover" is a cover), and the first in
Vietnamese ("Dây loa" is a cable).
"""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

from console.language import is_vietnamese_syllable
from knowledge.layouts.entries import Entry
from knowledge.search.terms import term_id
from knowledge.search.words import Word, words
from knowledge.tables.cells import fold

MAX_NAME = 300

_CATEGORY_COLUMN = re.compile(
    r"(?:custom )?(?:product )?(?:category|categories|type|group)"
    r"|(?:danh muc|chuyen muc|loai|nhom|nganh)(?: san pham| hang| hang hoa| mon)?(?: \d cap)?"
)
_BRAND_COLUMN = re.compile("vendor|brands?|hang|thuong hieu|nhan hieu")
_CATEGORY_PARTS = re.compile(r"[/|,;&]| and | và ")
_AFTER_NAME = re.compile(r"\s[-–—|/]\s|[,(\[:]|\s(?:with|for|in|by|cho|kèm|dành)\s", re.IGNORECASE)
_T_SHIRT = re.compile(r"\bt[- ](?=shirt)", re.IGNORECASE)
_F_PLURAL = re.compile(r"(?<=oa|ea|[ae]l|ar|ni)(?:ves|fe)$")
_SYNONYMS = {"bike": "bicycl", "tee": "tshirt", "tyre": "tire"}
_SETS = {"wheel": ("wheelset",), "frame": ("frameset",), "crank": ("crankset",)}
_NO_KIND = re.compile(
    r"set|kit|pack|pair|combo|bộ|pro|plus|max|mini|lite|ultra|new|edition|size|x{0,3}[sl]|small|medium|large"
    r"|[ivx]+|.|.*\d.*|black|white|gr[ae]y|red|blue|green|yellow|pink|purple|brown|navy|silver|gold|beige"
)
_VIETNAMESE_NOUN = re.compile("loa|tai|balo|ao|quan|vay|giay|tui|tivi|op|sac|kem|tra|banh|chuot|dien")
_ACCESSORY = re.compile(
    r"(?:cover|case|strap|cable|cord|stand|holder|mount|rack|bracket|clamp|adapter|charger|protector|keychain"
    r"|sticker|refill|cleaner|peg|liner)s?\b|day\b(?! chuyen)|(?:op|sac|vo|moc|gia do|bao da|mieng dan)\b"
)
_ACCESSORIES = re.compile(r"accessor|\bparts\b|phu kien")


class Place(StrEnum):
    """Where a word stands in a product."""

    KIND = "k"
    TITLE = "t"
    CATEGORY = "c"
    DETAIL = "d"
    """In its brand, or in this variant's options."""
    ANY = "a"
    """In any of those, or in another variant's options."""


ACCESSORY = term_id("accessory")
"""The term of a product that only goes with what its name mentions."""


def name_words(text: str) -> list[Word]:
    return words(_T_SHIRT.sub("t", text[:MAX_NAME]))


def categories_in(fields: dict[str, str]) -> list[str]:
    return [cell[:MAX_NAME] for name, cell in fields.items() if _CATEGORY_COLUMN.fullmatch(_fold(name))]


def head_nouns(name: str) -> list[Word]:
    """Return the word that says what a name is of, or both ends if its language is unclear."""
    nouns = _nouns(name)
    if len(nouns) < 2:
        return nouns
    first = nouns[0]
    is_accented = any(word.typed != word.plain and is_vietnamese_syllable(word.plain) for word in nouns)
    if _VIETNAMESE_NOUN.fullmatch(first.plain) or (is_accented and is_vietnamese_syllable(first.plain)):
        return [first]
    is_unclear = first.plain != "the" and all(is_vietnamese_syllable(word.plain) for word in nouns[:2])
    return [first, nouns[-1]] if is_unclear else [nouns[-1]]


def accessory_noun(name: str) -> Word | None:
    """Return the head noun of a name such as "Speaker Stand", whose product is not what else it mentions."""
    nouns = _nouns(name)
    for head in head_nouns(name):
        if _ACCESSORY.match(" ".join(word.plain for word in nouns[nouns.index(head) :])):
            return head
    return None


def product_terms(entry: Entry) -> set[int]:
    """Return the terms that all of a product's variants are listed under."""
    title, categories = name_words(entry.title), categories_in(entry.fields)
    in_categories = [word for each in categories for word in name_words(each)]
    brand = name_words(" ".join(v for k, v in entry.fields.items() if _BRAND_COLUMN.fullmatch(_fold(k))))
    options = {value for variant in entry.variants for value in variant.options.values()}
    accessory = accessory_noun(entry.title)
    kinds = [accessory] if accessory else head_nouns(entry.title)
    carried = {first.stem for first, second in pairwise(title) if second.stem == "bag"}  # A saddle bag.
    for category in categories:
        if not accessory or _ACCESSORIES.search(_fold(category)):
            kinds = [*kinds, *(each for each in _category_kinds(category) if each.stem not in carried)]
    return {
        *([ACCESSORY] if accessory else []),
        *listed_under(Place.KIND, kinds),
        *listed_under(Place.TITLE, title),
        *listed_under(Place.CATEGORY, in_categories),
        *listed_under(Place.DETAIL, brand),
        *(any_term(word) for word in (*title, *(word for each in options for word in name_words(each)))),
    }


def listed_under(place: Place, found: Iterable[Word]) -> list[int]:
    return [term for word in found for term in _listed_under(place, word)]


def sought_under(word: Word, *places: Place) -> list[int]:
    """Return the terms of which a product needs one to have a typed word.

    Accents may be left out on either side, but different ones make another word: dừa is not dứa.
    """
    root, accents = _root(word), _accents(word)
    forms = [f"{root}={accents}", f"{root}="] if accents else [root]
    return [term_id(f"{place}:{form}") for place in places for form in (*forms, *_SETS.get(root, ()))]


def any_term(word: Word) -> int:
    return _listed_under(Place.ANY, word)[0]


def stems_of(word: Word) -> set[str]:
    """Return the stems under which the keyword index may have a typed word."""
    root = _root(word)
    plurals = (root[:-1] + "v", root[:-1] + "ve", root + "e") if root.endswith("f") else ()
    synonyms = (stem for stem, same in _SYNONYMS.items() if same == root)
    return {word.stem, root, *plurals, *synonyms, *_SETS.get(root, ())}


def _nouns(name: str) -> list[Word]:
    """Return a name's words up to any "with", "for" or dash, without sizes, colours and model numbers."""
    parts = (name_words(part) for part in _AFTER_NAME.split(name[:MAX_NAME]))
    nouns = ([word for word in part if not _NO_KIND.fullmatch(word.typed)] for part in parts)
    return next(filter(None, nouns), [])


@lru_cache(maxsize=500)
def _category_kinds(category: str) -> tuple[Word, ...]:
    """Return the kinds in a category's path. What is in "Tents > Accessories" is no tent."""
    steps = category.split(">")
    start = max((at for at, step in enumerate(steps) if _ACCESSORIES.search(_fold(step))), default=0)
    parts = (part for step in steps[start:] for part in _CATEGORY_PARTS.split(step))
    return tuple(word for part in parts for word in head_nouns(part))


@lru_cache(maxsize=2000)
def _listed_under(place: Place, word: Word) -> tuple[int, int]:
    root = _root(word)
    return term_id(f"{place}:{root}"), term_id(f"{place}:{root}={_accents(word)}")


def _root(word: Word) -> str:
    """Return a word's form without its plural. "Backpacking" stays apart from "backpack"."""
    if word.plain.endswith(("ing", "ings", "er", "ers")):
        return word.plain.removesuffix("s")
    root = _F_PLURAL.sub("f", word.plain)
    return root if root != word.plain else _SYNONYMS.get(word.stem, word.stem)


def _accents(word: Word) -> str:
    marks = unicodedata.normalize("NFD", word.typed)
    return "".join(sorted(mark for mark in marks if unicodedata.combining(mark) or mark == "đ"))


_fold = lru_cache(maxsize=500)(fold)
