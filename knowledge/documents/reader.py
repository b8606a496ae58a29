"""Tells a document from a spreadsheet, and reads it or says why it cannot."""

from knowledge.documents.bundles import BUNDLE_SUFFIX, read_bundle
from knowledge.documents.document import Document
from knowledge.documents.html import read_html


def is_document(data: bytes, name: str) -> bool:
    return name.lower().endswith((BUNDLE_SUFFIX, ".html"))


def read_documents(data: bytes, name: str) -> list[Document]:
    return read_bundle(data, name) if name.lower().endswith(BUNDLE_SUFFIX) else [read_html(data)]
