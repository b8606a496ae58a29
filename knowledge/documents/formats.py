"""Tells a document's format from its content and name."""

import io
import re
import zipfile
from enum import StrEnum
from pathlib import PurePath

from console.errors import Refusal
from console.text import decode_text
from knowledge.documents.bundles import BUNDLE_SUFFIX
from knowledge.documents.text import is_table
from knowledge.tables.workbooks import is_workbook

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".md", ".markdown", ".html", ".htm", ".txt")
UNREAD_SUFFIXES = (".doc", ".rtf", ".odt", ".pages", ".ppt", ".pptx")

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+)?<(?:!doctype html|html)\b", re.I)


class Format(StrEnum):
    PDF = "pdf"
    WORD = "word"
    HTML = "html"
    MARKDOWN = "markdown"
    TEXT = "text"


def is_pdf(data: bytes) -> bool:
    return bool(re.search(rb"(?:\A|[\n\r\xbf])\s*%PDF-\d", data[:1024]))


def is_document(data: bytes, name: str, was_document: bool | None = None) -> bool:
    """Whether a file is a document, and no spreadsheet. Text stays what its source was before, if known."""
    suffix = PurePath(name).suffix.lower()
    if suffix in SHEET_SUFFIXES:
        return False
    if name.lower().endswith(BUNDLE_SUFFIX) or suffix in (".pdf", ".docx", *UNREAD_SUFFIXES):
        return True
    if is_pdf(data) or _HTML.match(data):
        return True
    if is_workbook(data):
        return b"word/document" in data and b"xl/workbook" not in data
    if suffix != ".txt":
        return suffix in DOCUMENT_SUFFIXES
    try:
        return not is_table(decode_text(data).text) if was_document is None else was_document
    except Refusal:
        return bool(was_document)


def format_of(data: bytes, name: str) -> Format:
    """Return a document's format. Raises Refusal for one that is not read, and PermissionError if locked."""
    suffix = PurePath(name).suffix.lower()
    if is_pdf(data):
        return Format.PDF
    if is_workbook(data) and "EncryptedPackage".encode("utf-16-le") in data:
        raise PermissionError
    if data.startswith(b"PK") and _is_word(data):
        return Format.WORD
    if _HTML.match(data):
        return Format.HTML
    if is_workbook(data) or data.startswith(b"{\\rtf") or suffix in UNREAD_SUFFIXES:
        raise Refusal(
            f"{name} is in a format that Keepword does not read, such as an old .doc file. "
            "Open it, and save it as a Word document (.docx) or a PDF."
        )
    if suffix in (".pdf", ".docx"):
        raise ValueError("the content is not what the name says")
    by_suffix = {".md": Format.MARKDOWN, ".markdown": Format.MARKDOWN, ".txt": Format.TEXT}
    return by_suffix.get(suffix, Format.HTML)


def _is_word(data: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if any(part.flag_bits & 1 for part in archive.infolist()):
            raise PermissionError
        return any(part.startswith("word/document") for part in archive.namelist())
