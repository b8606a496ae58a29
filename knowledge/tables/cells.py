"""Cleans a cell's text for storing, and folds names for comparing."""

import html
import re
import unicodedata
from itertools import groupby

from console.text import normalized, unaccented
from knowledge.tables.table import Number, Unseen

_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|h[1-6]|blockquote|section|article|pre|figure"
_INLINE = "a|b|i|u|em|strong|span|font|small|big|sub|sup|code|mark|ins|center|label|td|th|html|body"
_STRUCK = "s|del|strike"
_UNREAD = "script|style|iframe|noscript|svg|template"
_KNOWN = f"{_BLOCKS}|{_INLINE}|{_STRUCK}|{_UNREAD}|img|meta|link"
# `a <b and c> d` and `size <S>` are prose: only a closing tag, an attribute or a block proves markup.
_MARKUP = re.compile(
    rf"</(?:{_KNOWN})\s*>|<(?:{_KNOWN})\s+[\w:-]+\s*=|<(?:{_BLOCKS}|script|style|del|strike)\s*/?>|<!--"
    r"|<[a-z][\w-]*+\s++(?:style\s*=|hidden\s*+(?:>|[\w-]++=))",
    re.I,
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")
# Joiners (U+200C, U+200D) stay: emoji and several scripts need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)
_FORCED_TEXT = re.compile(r'="([^"]*)"')
# Text generators strike a letter out with a combining stroke.
_STROKED = re.compile("[^\u0335\u0336]?[\u0335\u0336]+")
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")
_SYMBOL_RUN = re.compile(r"[^\w\x00-\x7f]{100,}")


def clean(text: str) -> str:
    """Return text without HTML, control characters or outer spaces, and with its accents composed."""
    if _is_html(text):
        from console.html_text import visible_text  # Slow to import.

        text = visible_text(text)
    elif "&" in text:
        text = _ENTITY.sub(_decode_entity, text)
    if not text.isprintable() or "\xad" in text:
        text = _LINE_END.sub("\n", _COLOUR_CODE.sub("", text))
        text = _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))
    if not text.isascii():
        text = normalized("NFC", _SYMBOL_RUN.sub(_limit_accents, _STROKED.sub("", text)))
    text = text.strip()
    # Exports write ="007" to stop Excel from dropping the zeros.
    if text.startswith('="') and (forced := _FORCED_TEXT.fullmatch(text)):
        return forced[1].strip()
    return text


def clean_cell(cell: str) -> str:
    """Clean a cell, and mark it `Unseen` if all its text is struck out or invisible."""
    if isinstance(cell, Number):
        return cell
    if text := clean(cell):
        return Unseen(text) if isinstance(cell, Unseen) else text
    if _is_html(cell):
        from console.html_text import all_text

        cell = all_text(cell)
    return Unseen(clean(" ".join(re.sub("[\u0335\u0336]", "", cell).split())))


def fold(text: str) -> str:
    """Reduce a name to its plain words, for comparing: `Giá_Bán *` and `giaBan` are both `gia ban`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-zD])", " ", text)
    return " ".join(re.findall(r"[^\W_]+", unaccented(spaced)))


def _is_html(text: str) -> bool:
    return "<" in text and bool(_MARKUP.search(text))


def _limit_accents(run: re.Match[str]) -> str:
    """Keep 30 accents on a letter, Unicode's safe limit. Normalising more takes quadratic time."""
    groups = groupby(run[0], key=lambda symbol: unicodedata.category(symbol) == "Mn")
    return "".join("".join(group)[: 30 if are_marks else None] for are_marks, group in groups)


def _decode_entity(entity: re.Match[str]) -> str:
    decoded = html.unescape(entity[0])
    # `unescape` would also read the `&not` of `&notes;`.
    return entity[0] if len(decoded) > 1 and decoded.endswith(";") else decoded
