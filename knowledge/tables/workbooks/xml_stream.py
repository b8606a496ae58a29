"""Streams the XML inside a zipped workbook."""

from collections.abc import Callable
from xml.parsers import expat
from zipfile import ZipFile

from console.errors import Refusal
from knowledge.tables.limits import MAX_CELL_LENGTH, MAX_RAW_CELL_LENGTH

CHUNK = 2**20
# The parser holds every open tag, every name that it has met, and the whole of the tag that it is in.
MAX_DEPTH = 200
MAX_NAMES = 10_000
MAX_TAG_BYTES = 4 * 2**20
MAX_ELEMENTS = 1_000_000

Attributes = dict[str, str]


class TextBuffer:
    """Collects a cell's text as it arrives, up to the limit on its length."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self.length = 0

    def add(self, piece: str) -> None:
        self.length += len(piece)
        if self.length > MAX_RAW_CELL_LENGTH:
            raise Refusal(f"A cell holds more than {MAX_CELL_LENGTH:,} characters. Shorten it.")
        if piece:
            self._pieces.append(piece)

    def take(self) -> str:
        text = "".join(self._pieces)
        self._pieces, self.length = [], 0
        return text


def stream(
    archive: ZipFile,
    path: str,
    start: Callable[[str, Attributes], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
    most: int = MAX_ELEMENTS,
) -> None:
    """Parse a part of at most `most` elements. Tags arrive without their prefix; attributes keep theirs."""
    opened = closed = size = 0

    def open_tag(tag: str, attributes: Attributes) -> None:
        nonlocal opened
        opened += 1
        start(tag.rpartition(":")[2], attributes)

    def close_tag(tag: str) -> None:
        nonlocal closed
        closed += 1
        if end:
            end(tag.rpartition(":")[2])

    names: dict[str, str] = {}
    parser = expat.ParserCreate(intern=names)
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = open_tag, close_tag
    parser.CharacterDataHandler = text
    with archive.open(path) as part:
        while chunk := part.read(CHUNK):
            parser.Parse(chunk)
            size += len(chunk)
            unread = size - parser.CurrentByteIndex
            depth = opened - closed
            if opened > most or depth > MAX_DEPTH or len(names) > MAX_NAMES or unread > MAX_TAG_BYTES:
                raise Refusal(
                    "The workbook has more markup than Keepword reads. Save the tabs that you need as CSV."
                )
    parser.Parse(b"", True)


def read_start(archive: ZipFile, path: str) -> bytes:
    """Read the start of a part. With no size, `read` would unpack it all before checking its size."""
    with archive.open(path) as part:
        return part.read(CHUNK)


def _refuse_doctype(*_: object) -> None:
    # No spreadsheet program writes one, and its entities could expand past every limit.
    raise ValueError("a workbook has no document type declaration")
