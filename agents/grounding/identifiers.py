"""Recognises and compares identifiers in any language: order numbers, codes, emails and file names."""

import re

_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9][A-Za-z0-9_-]{3,}")
_MEASURE = re.compile(
    r"\d+(?:[-_x]\d+)*-?(?:[a-z]{1,8}|[KMGT]B|[AP]M|K|VND|USD|ML|KG|mAh|[GM]?Hz)|\d+(?:h|g|tr|k|m)\d\w*(?:-\w+)?"
    r"|[\d-]+T\d+|x\d+|\d+[ap]m-\w+"
)
_FILE = re.compile(r"[\w./~-]*[A-Za-z_]\w\.[a-z]{2,4}|[\w.+-]+@[\w.-]+")
_NUMBER = re.compile(r"\d{3,}")
_CAPITALS = re.compile(r"[A-Z]{6}")


def is_identifier(word: str, *, labelled: bool = False) -> bool:
    """Whether the word is an identifier. A bare number or six capitals need a label such as "order"."""
    if word.startswith("#"):
        return any(map(str.isdigit, word)) and len(word) > 2
    if word.isalpha():
        return labelled and bool(_CAPITALS.fullmatch(word))
    if _NUMBER.fullmatch(word):
        return labelled
    return bool(_FILE.fullmatch(word) or (_CODE.fullmatch(word) and not _MEASURE.fullmatch(word)))


def key(identifier: str) -> str:
    """Return the identifier without case or punctuation, for comparing."""
    return re.sub(r"[\W_]", "", identifier.rpartition("/")[2]).lower()


def shape(identifier: str) -> str:
    """Return a pattern that identifiers of one series share, such as two order numbers."""
    bare = identifier.lstrip("#")
    if "@" in bare:
        return "@"
    if _FILE.fullmatch(bare):
        return "file"
    if re.fullmatch(r"[A-Z0-9]{6}", bare) and not re.fullmatch(r"[A-Z]{0,3}\d+", bare):
        return "locator"
    return re.sub(r"\d+", "9", key(bare)) + (str(len(bare) // 3) if bare.isdigit() else "")


def keys_in(text: str) -> frozenset[str]:
    """Return every key that the text contains: whole words, their parts, and their runs of digits."""
    words = set(re.findall(r"[\w@.+-]+", text))
    parts = {part for word in words for part in re.findall(r"[^\W_]+|(?<=\D)\d{3,}", word)}
    digits = {part for word in words for part in re.findall(r"\d{3,}", word)}
    return frozenset(map(key, words | parts | digits))
