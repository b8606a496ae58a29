"""Makes passages of documents: an entry for each section, or for each part of a long one."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import quote, urldefrag

from knowledge.documents.document import MAX_HEADING, Document, Section, clean
from knowledge.layouts.entries import Entry, Kind, Place, key_suffix

MAX_PASSAGE = 450
"""Characters. With its title, a passage then fits what the embedder reads."""
SEPARATOR = " › "

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])")


def passages(documents: Iterable[Document]) -> list[Entry]:
    """Return the documents' passages. A key depends on the address and headings, so it outlasts an edit."""
    entries = []
    counts: Counter[str] = Counter()
    for document in documents:
        name = clean(document.title)[:MAX_HEADING]
        for section in document.sections:
            headings = [clean(heading)[:MAX_HEADING] for heading in section.headings]
            stem = key_suffix(clean(document.url), *headings)
            url = _address(document, section)
            place = Place(document=name, section=SEPARATOR.join(headings), page=section.page, url=url)
            title = SEPARATOR.join(filter(None, [name, *headings]))
            for text in split(section.text):
                counts[stem] += 1
                key = f"{stem}-{counts[stem]}"
                entries.append(
                    Entry(
                        key=key,
                        kind=Kind.PASSAGE,
                        title=title,
                        fields={},
                        body=text,
                        answer=text,
                        place=place,
                    )
                )
    return entries


def split(text: str) -> Iterator[str]:
    """Yield parts of at most MAX_PASSAGE characters, cut between lines or else between sentences."""
    lines = filter(None, map(clean, text.splitlines()))
    return _pack((piece for line in lines for piece in _pack(_sentences(line), " ")), "\n")


def _sentences(line: str) -> Iterator[str]:
    if len(line) <= MAX_PASSAGE:
        yield line
        return
    for sentence in _SENTENCE_END.split(line):
        yield from textwrap.wrap(sentence, MAX_PASSAGE, break_on_hyphens=False)


def _pack(pieces: Iterable[str], joint: str) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for piece in pieces:
        if held and size + len(piece) > MAX_PASSAGE:
            # A line such as "These cannot be returned:" goes with the list that it introduces.
            leads = len(held) > 1 and held[-1].endswith(":") and len(held[-1]) + len(piece) < MAX_PASSAGE
            yield joint.join(held[:-1] if leads else held)
            held, size = (held[-1:], len(held[-1]) + 1) if leads else ([], 0)
        held.append(piece)
        size += len(piece) + 1
    if held:
        yield joint.join(held)


def _address(document: Document, section: Section) -> str:
    if not re.match("https?://", url := clean(document.url), re.I):
        return ""
    return f"{urldefrag(url).url}#{quote(clean(section.anchor))}" if section.anchor else url
