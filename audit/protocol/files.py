"""Streams the exact bytes of each receipt out of a file, however that is laid out."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

CHUNK = 2**18
MAX_RECEIPT_BYTES = 16 * 2**20
RECEIPTS, SUBJECT = b'"verifiableCredential"', b'"credentialSubject"'
ARRAY = re.compile(rb"\s*\[\s*[{\]]")
VISIBLE = re.compile(r"[^ \t\r\n]")
DECODER = json.JSONDecoder(strict=False)


def receipts_in(source: bytes | IO[bytes]) -> Iterator[bytes]:
    """Yield the receipts in JSON Lines, an array, a presentation, or JSON values one after another.

    UTF-16 comes out as UTF-8. This validates nothing, and raises only OSError: damage is yielded in its
    place, for the verifier to point at. JSON Lines then go on at the next line, and other layouts end.
    """
    chunks = _as_utf8(io.BytesIO(source) if isinstance(source, bytes) else source)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    is_presentation = RECEIPTS in head.partition(SUBJECT)[0]
    if is_presentation or ARRAY.match(head) or not _has_receipt_line(head):
        yield from _documents(_Scanner(chunks), is_presentation)
    else:
        yield from filter(None, map(bytes.strip, _lines(chunks)))


def json_lines(lines: Iterable[bytes | memoryview]) -> bytes:
    return b"".join(bytes(line) + b"\n" for line in lines)


def _as_utf8(file: IO[bytes]) -> Iterator[bytes]:
    head = file.read(CHUNK)
    chunks = chain([head], iter(partial(file.read, CHUNK), b""))
    if (encoding := json.detect_encoding(head)) == "utf-8":
        return chunks
    return map(str.encode, codecs.iterdecode(chunks, encoding, "replace"))


def _has_receipt_line(head: bytes) -> bool:
    for line in head.split(b"\n"):
        with suppress(ValueError, RecursionError):
            if SUBJECT in line and isinstance(json.loads(line), dict):
                return True
    return False


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield each line, without the byte order mark that joined files have at each seam."""
    rest = b""
    for chunk in chunks:
        if len(rest) > MAX_RECEIPT_BYTES and b"\n" not in chunk:
            # What is skipped must not pass for a receipt's trailing spaces.
            rest = rest if rest.endswith(b"?") else rest + b"?"
            continue
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (line.removeprefix(codecs.BOM_UTF8) for line in whole)
    yield rest.removeprefix(codecs.BOM_UTF8)


class _Malformed(Exception):
    pass


class _Scanner:
    """Walks over JSON. It holds the text as Latin-1, so that each character is one of the file's bytes."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._text, self._at = chunks, "", 0

    def peek(self) -> str:
        """Return the next character that is not a space, or an empty string at the end."""
        while not (found := VISIBLE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def skip(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._at += 1
        return found

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise _Malformed

    def value(self) -> bytes:
        self.peek()
        while True:
            with suppress(ValueError, RecursionError):
                end = DECODER.raw_decode(self._text, self._at)[1]
                if end == len(self._text) and self._read_more():
                    continue  # A number may go on.
                start, self._at = self._at, end
                return self._text[start : self._at].encode("latin-1")
            held = len(self._text) - self._at
            # Each try parses from the value's start, so the next gets twice as much.
            if held > MAX_RECEIPT_BYTES or not self._read_more(min(held, MAX_RECEIPT_BYTES - held)):
                raise _Malformed

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Yield before each member of an array or an object, for the caller to read it."""
        self.expect(opening)
        if self.skip(closing):
            return
        yield
        while self.skip(","):
            yield
        self.expect(closing)

    def excerpt(self) -> bytes:
        """Return the start of what could not be read, behind a "?" so that it never passes for a receipt."""
        return b"?" + self._text[self._at : self._at + 200].encode("latin-1")

    def _read_more(self, size: int = 0) -> bool:
        if chunk := b"".join(islice(filter(None, self._chunks), size // CHUNK + 1)):
            self._text, self._at = self._text[self._at :] + chunk.decode("latin-1"), 0
        return bool(chunk)


def _documents(scanner: _Scanner, is_presentation: bool) -> Iterator[bytes]:
    try:
        while scanner.peek():
            yield from _presentation_receipts(scanner) if is_presentation else _one_or_many(scanner)
    except _Malformed:
        yield scanner.excerpt()


def _one_or_many(scanner: _Scanner) -> Iterator[bytes]:
    if scanner.peek() == "[":
        yield from (scanner.value() for _ in scanner.members("[", "]"))
    else:
        yield scanner.value()


def _presentation_receipts(scanner: _Scanner) -> Iterator[bytes]:
    """Yield the receipts of a verifiable presentation.

    A second list, or a subject of its own, is refused: it could show another reader what was not verified.
    """
    forbidden = {SUBJECT}
    for _ in scanner.members("{", "}"):
        name = json.dumps(DECODER.decode(scanner.value().decode("latin-1"))).encode()
        if name in forbidden:
            raise _Malformed
        scanner.expect(":")
        if name == RECEIPTS:
            forbidden.add(name)
            yield from _one_or_many(scanner)
        else:
            scanner.value()
