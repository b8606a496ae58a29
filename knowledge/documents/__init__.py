"""Reads documents and web pages into sections, and makes passages of those. Needs no Django."""

from knowledge.documents.bundles import BUNDLE_SUFFIX, bundle
from knowledge.documents.document import Document, Section
from knowledge.documents.formats import is_document
from knowledge.documents.html import read_html
from knowledge.documents.reader import read_documents
from knowledge.documents.splitting import passages

__all__ = [
    "BUNDLE_SUFFIX",
    "Document",
    "Section",
    "bundle",
    "is_document",
    "passages",
    "read_documents",
    "read_html",
]
