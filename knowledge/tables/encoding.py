"""Bytes to text, without losing any."""

import codecs
import re
from itertools import accumulate

from console.errors import Refusal
from console.text import normalized

_RESAVE = 'Open it in your spreadsheet program and save it as "CSV UTF-8" or as an Excel workbook.'
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 200_000
# The only bytes that Windows-1252 and Windows-1258 read differently.
_TELLING = re.compile(rb"[\xc3\xcc\xd0\xd2\xd5\xdd\xde\xe3\xec\xf0\xf2\xf5\xfd\xfe]")
_WORD = re.compile(rb"[A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\xff]+")
_TONE = re.compile("(?<=[aăâeêioôơuưy])[\u0300\u0301\u0303\u0309\u0323]")
_SYLLABLE = re.compile(
    "(?:ngh?|[cgkpt]h|nh|tr|gi|qu|c(?![ieê])|[bdđghklmnrstvx])?"
    "(?:(?:o?ă|u?â|iê|u?yê|uô|ươ)(?:ng|[cmnpt])"
    "|(?:o?[ae]|u?[êy]|[ioôơuư])(?:ng|nh|ch|[cmnpt])?"
    "|o?a[ioy]|au|u?ây|âu|o?eo|êu|i[au]|[iy]êu|[oôơuư]i|u[aơ]|uôi|uy[au]|ư[au]|ươ[iu])"
    "|(?:vn)?[đ₫]|đ[a-z]{1,3}(?<![aeiouy])"
)


def decode(data: bytes) -> tuple[str, list[str]]:
    """The text, and a warning if its encoding had to be guessed."""
    if wide := _wide_encoding(data):
        try:
            return data.decode(wide), []
        except UnicodeDecodeError:
            raise Refusal(f"The file's {wide.upper()} text is damaged or cut short. {_RESAVE}") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode(), []
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    try:
        return _decode_legacy(data, line)
    except UnicodeDecodeError:
        raise _unknown(line) from None


def _unknown(line: int) -> Refusal:
    return Refusal(f"Line {line} is in a text encoding that Keepword cannot identify. {_RESAVE}")


def _wide_encoding(data: bytes) -> str | None:
    for bom, name in _BOMS:
        if data.startswith(bom):
            return name
    # Separators, digits and line ends are ASCII in any language, and put their zero bytes on one side.
    head = data[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 16 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_legacy(data: bytes, line: int) -> tuple[str, list[str]]:
    escaped = data.decode(errors="surrogateescape")
    stray = len(data) - len(escaped.encode(errors="ignore"))
    sound = len(escaped) - len(escaped.encode("ascii", errors="ignore")) - stray
    if _is_vietnamese(data[:_SAMPLE]) and sound < stray:
        return data.decode("cp1258"), [_guessed("Windows-1258 (Vietnamese)")]
    if sound >= stray:
        text = escaped
        for byte in set(data) - set(range(128)):
            if (mark := chr(0xDC00 + byte)) in text:
                text = text.replace(mark, bytes([byte]).decode("cp1252"))
        if _is_other_script(text, stray) and sound < 10 * stray:
            raise _unknown(line)
        return text, [f"Line {line} is not UTF-8 like the rest, and was read as Windows-1252. Check it."]
    text = data.decode("cp1252")
    if _is_other_script(text, stray):
        raise _unknown(line)
    return text, [_guessed("Windows-1252 (Western)")]


def _guessed(name: str) -> str:
    return f'The file was read as {name}. If accents look wrong, save it as "CSV UTF-8".'


def _is_vietnamese(data: bytes) -> bool:
    """Whether most words that the two code pages read differently are Vietnamese syllables."""
    words = {word for word in _WORD.findall(data) if _TELLING.search(word)}
    spelt = sum(_is_syllable(word.decode("cp1258").lower()) for word in words)
    return spelt > len(words) / 2


def _is_syllable(word: str) -> bool:
    letters = normalized("NFD", word)
    bare, tones = re.subn("[\u0300\u0301\u0303\u0309\u0323]", "", letters)
    misplaced = re.search("[\u0300-\u036f]", _TONE.sub("", word))
    return tones <= 1 and not misplaced and bool(_SYLLABLE.fullmatch(normalized("NFC", bare)))


def _is_other_script(text: str, stray: int) -> bool:
    """Western words have an accent here and there; Chinese or Cyrillic bytes come in long runs."""
    runs = re.finditer(r"[^\x00-\x7f\xa0]{3,}", text)
    return any(total > stray / 3 for total in accumulate(len(run[0]) for run in runs))
