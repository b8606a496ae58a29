"""Stores the many pages of a website or store as one file."""

from collections.abc import Iterable

from pydantic import TypeAdapter, ValidationError

from console.errors import Refusal
from knowledge.documents.document import Document

BUNDLE_SUFFIX = ".pages.json"

_DOCUMENTS = TypeAdapter(list[Document])


def bundle(documents: Iterable[Document]) -> bytes:
    """Write documents as a file whose name must end in `BUNDLE_SUFFIX`."""
    return _DOCUMENTS.dump_json(list(documents))


def read_bundle(data: bytes, name: str) -> list[Document]:
    try:
        return _DOCUMENTS.validate_json(data)
    except ValidationError:
        raise Refusal(f"{name} is not a file of pages that Keepword wrote. Upload the documents.") from None
