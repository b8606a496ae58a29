"""Streams the XML inside a zipped workbook."""

from collections.abc import Callable
from xml.parsers import expat
from zipfile import ZipFile

Attributes = dict[str, str]


def stream(
    archive: ZipFile,
    path: str,
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> None:
    """Tags arrive without their prefix; attributes keep theirs."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = lambda tag, attributes: start(tag.rpartition(":")[2], attributes)
    if end:
        parser.EndElementHandler = lambda tag: end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = text
    with archive.open(path) as part:
        while chunk := part.read(4 * 1024 * 1024):
            parser.Parse(chunk)
    parser.Parse(b"", True)


def _refuse_doctype(*_: object) -> None:
    # No spreadsheet program writes one, and its entities could expand past every limit.
    raise ValueError("a workbook has no document type declaration")
