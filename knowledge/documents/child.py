"""Reads the document on standard input: `python -m knowledge.documents.child NAME`.

It runs as a process of its own, under limits, because a small file can take any time and memory to read.
It prints a bundle, or else a message for the merchant and exits with `EXIT_REFUSED`.
"""

import re
import sys
from dataclasses import replace

from console.errors import Refusal
from console.text import N_, decode_text
from knowledge.documents.bundles import bundle
from knowledge.documents.document import Document
from knowledge.documents.formats import Format, format_of
from knowledge.documents.html import read_html
from knowledge.documents.limits import MAX_CHARACTERS, limit_this_process
from knowledge.documents.reader import EXIT_REFUSED, damaged, too_demanding
from knowledge.documents.text import read_markdown, read_text

_NOT_UTF8 = N_("The file is not UTF-8. If its accents look wrong, save it as UTF-8 or paste its text.")


def read(data: bytes, name: str) -> Document:
    try:
        document = _read_format(data, name)
    except PermissionError:
        raise Refusal(f"{name} is protected by a password. Save a copy without one and try again.") from None
    except MemoryError:
        raise too_demanding(name) from None
    if not document.sections:
        raise Refusal(f"{name} has no text that can be read. If its text is in pictures, paste it instead.")
    if sum(len(section.text) for section in document.sections) > MAX_CHARACTERS:
        raise Refusal(f"{name} holds more than {MAX_CHARACTERS:,} characters. Split it into smaller files.")
    return document


def _read_format(data: bytes, name: str) -> Document:
    kind = format_of(data, name)
    if kind is Format.PDF:
        from knowledge.documents.pdf import read_pdf

        return read_pdf(data, name)
    if kind is Format.WORD:
        from knowledge.documents.word import read_word

        return read_word(data, name)
    if kind is Format.HTML:
        return read_html(data)
    text, encoding = decode_text(data)
    if len(re.findall("[\0-\x08]", text[:4096])) > 5:
        raise damaged(name)
    document = read_markdown(text) if kind is Format.MARKDOWN else read_text(text)
    return replace(document, warnings=(_NOT_UTF8,)) if encoding == "cp1258" else document


if __name__ == "__main__":
    limit_this_process()
    try:
        sys.stdout.buffer.write(bundle([read(sys.stdin.buffer.read(), sys.argv[1])]))
    except Refusal as refusal:
        sys.stdout.buffer.write(str(refusal).encode())
        sys.exit(EXIT_REFUSED)
