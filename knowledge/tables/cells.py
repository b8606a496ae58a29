"""A cell's text, as typed but safe to store and plain to read."""

import html
import re
import unicodedata
from itertools import groupby

from console.text import normalized

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")
# Joiners (U+200C, U+200D) stay: emoji and several scripts need them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff]"
)
_FORCED_TEXT = re.compile(r'="([^"]*)"')

_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|h[1-6]|blockquote|section|article|pre|figure"
_INLINE = "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|code|mark|del|ins|center|td|th|html|body"
_UNREAD = "script|style|iframe|noscript|svg|template"
_KNOWN = f"{_BLOCKS}|{_INLINE}|{_UNREAD}|img|meta|link"
# `a <b and c> d` and `size <S>` are prose: only a closing tag, an attribute or a block proves markup.
_MARKUP = re.compile(
    rf"</(?:{_KNOWN})\s*>|<(?:{_KNOWN})\s+[\w:-]+\s*=|<(?:{_BLOCKS}|script|style)\s*/?>|<!--", re.I
)
_DROPPED = re.compile(rf"<!--.*?(?:-->|\Z)|<({_UNREAD})\b.*?(?:</\1\s*>|\Z)", re.I | re.S)
_TAG = re.compile(r"""<[/!?]?([a-z][\w:-]*+)(?:[\s/](?:"[^"<]*+"|[^<>])*+)?>""", re.I)
_BARE_LINK = re.compile(
    r"""<a\s[^<>]{0,200}?href=["'](https?://[^"'<>\s]++)["'][^<>]*+>"""
    r"\s*+((?:click |this |tại |ở )?(?:here|link|đây))\s*</a>",
    re.I,
)
_BLOCK = re.compile(_BLOCKS, re.I)
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")
_ACCENT = re.compile("[\u0300-\u036f]")
_SYMBOL_RUN = re.compile(r"[^\w\x00-\x7f]{100,}")


def clean(text: str) -> str:
    if "<" in text and _MARKUP.search(text):
        text = _without_markup(text)
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if not text.isprintable() or "\xad" in text:
        text = _LINE_END.sub("\n", _COLOUR_CODE.sub("", text))
        text = _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))
    if not text.isascii():
        text = normalized("NFC", _SYMBOL_RUN.sub(_fewer_marks, text))
    text = text.strip()
    # Exports write ="007" to stop Excel from dropping the zeros.
    if text.startswith('="') and (forced := _FORCED_TEXT.fullmatch(text)):
        return forced[1].strip()
    return text


def unaccented(text: str) -> str:
    """Lower case, without accents or full-width forms."""
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", normalized("NFKD", text).lower()).replace("đ", "d")


def fold(text: str) -> str:
    """A name's words, for comparing: `Giá_Bán *` and `giaBan` are both `gia ban`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-zD])", " ", text)
    return " ".join(re.findall(r"[^\W_]+", unaccented(spaced)))


def _fewer_marks(run: re.Match[str]) -> str:
    """Normalising takes quadratic time in the accents on one letter. Unicode's safe limit is 30."""
    groups = groupby(run[0], key=lambda symbol: unicodedata.category(symbol) == "Mn")
    return "".join("".join(group)[: 30 if are_marks else None] for are_marks, group in groups)


def _character(entity: re.Match[str]) -> str:
    decoded = html.unescape(entity[0])
    # `unescape` would also read the `&not` of `&notes;`.
    return entity[0] if len(decoded) > 1 and decoded.endswith(";") else decoded


def _without_markup(text: str) -> str:
    text = _BARE_LINK.sub(r"\2 (\1)", _DROPPED.sub(" ", text))
    lines = (" ".join(line.split()) for line in _TAG.sub(_gap, text.replace("&nbsp;", " ")).splitlines())
    return "\n".join(line for line in lines if line)


def _gap(tag: re.Match[str]) -> str:
    if _BLOCK.fullmatch(tag[1]):
        return "\n"
    return " " if tag[1].lower() in ("td", "th", "img") else ""
