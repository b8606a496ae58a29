"""A file's bytes as text that encodes back to the same bytes."""

import codecs
from dataclasses import dataclass

from console.errors import Refusal

_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # UTF-32's mark begins like UTF-16's.


@dataclass(frozen=True)
class Decoded:
    text: str
    """With its byte-order mark, which is white space to JSON5, and stray bytes as surrogates."""
    encoding: str

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


def decode(data: bytes) -> Decoded:
    encoding = next((name for name in _WIDE if _starts_like(data, name)), "utf-8")
    try:
        return Decoded(data.decode(encoding, "strict" if encoding in _WIDE else "surrogateescape"), encoding)
    except UnicodeDecodeError:
        raise Refusal(f"The file's {encoding[:6].upper()} text is damaged. Save it again as UTF-8.") from None


def _starts_like(data: bytes, encoding: str) -> bool:
    return data.startswith(tuple(codecs.encode(first, encoding) for first in "\ufeff{/ \t\r\n"))
