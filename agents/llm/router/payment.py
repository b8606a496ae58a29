"""Extracts a discount code and a way to pay from a message."""

import re

from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import blank, is_empty, without

_CODE = re.compile(r"""[ :]*["“']?([A-Za-z0-9][A-Za-z0-9_-]{1,29})(?!\w)["”']?""")
_UNLIKE_A_SKU = re.compile(r"[A-Za-z]{4,}\d+[kK]?|[A-Z]{6,}|(?i:freeship)")
_CLAUSE_END = re.compile(r"[,;.!?\n]| [-–] ")


def take_code(text: str, lexicon: Lexicon) -> tuple[str, str]:
    """Return a discount code and the text without it. After a bare "code", a product's SKU may follow."""
    for label in lexicon.code_label.finditer(text):
        if not (code := _CODE.match(text, label.end())):
            continue
        before, after = _clause_around(text, label.start(), code.end())
        is_code = re.search("[A-Za-z]", code[1]) and (code[1].isupper() or re.search(r"\d", code[1]))
        is_plain = " " in label[0] or (lexicon.says_nothing(before) and lexicon.says_nothing(after))
        if (_UNLIKE_A_SKU.fullmatch(code[1]) or (is_code and is_plain)) and not _refuses(before, lexicon):
            return code[1], blank(text, label.start(), code.end())
    return "", text


def take_way_to_pay(text: str, lexicon: Lexicon) -> tuple[str, str]:
    """Return a way to pay and the text without it. "Card" is one only after "pay by", or by itself."""
    for way, words in lexicon.ways_to_pay.items():
        for found in words.finditer(text):
            before, after = _clause_around(text, *found.span())
            is_plain = " " in found[0] or found[0] == "COD" or lexicon.says_nothing(before)
            rest = without(after, lexicon.instead_of, lexicon.correction)
            ends = lexicon.says_nothing(rest) or lexicon.conjunction.match(after.lstrip())
            if is_plain and ends and not _refuses(before, lexicon):
                end = found.end() + len(after) * lexicon.says_nothing(rest)
                return way, blank(text, found.start(), end)
    return "", text


def _clause_around(text: str, start: int, end: int) -> tuple[str, str]:
    return _CLAUSE_END.split(text[:start])[-1], _CLAUSE_END.split(text[end:])[0]


def _refuses(before: str, lexicon: Lexicon) -> bool:
    refusals = (lexicon.negation, lexicon.removal, lexicon.instead_of)
    return not is_empty(before) and any(each.search(f"{before}x") for each in refusals)
