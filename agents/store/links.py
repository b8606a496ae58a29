"""Finds the web addresses of a product's picture and page among its cells."""

import re
from collections.abc import Iterator, Sequence

from agents.store.compact import is_noise
from knowledge.layouts.entries import Entry, Variant
from knowledge.tables.cells import fold

# The first of a list. It has no user name, which could pass for the host. The demo's pictures are our own.
_ADDRESS = re.compile(
    r"(https?://[\w.:-]{1,260}(?:[/?][^\s<>\"\\]{0,700}?)?|/static/demo/\w+\.svg)"
    r"(?:$|[,;|]?\s|[,;|]https?:)"
)
_LINK_COLUMN = re.compile(
    r"(?:(?:product|external|page|shop|store) )?(?:url|link|permalink|page|website)(?: san pham)?"
    r"|(?:duong dan|lien ket)(?: san pham)?|url (?:ben )?ngoai"
)


def picture_of(entry: Entry, variants: Sequence[Variant]) -> str:
    return next((address for name, address in _addresses(entry, variants) if is_noise(name, address)), "")


def link_of(entry: Entry, variants: Sequence[Variant]) -> str:
    found = _addresses(entry, variants)
    return next((address for name, address in found if _LINK_COLUMN.fullmatch(fold(name))), "")


def _addresses(entry: Entry, variants: Sequence[Variant]) -> Iterator[tuple[str, str]]:
    """Yield the cells that begin with an address: the first variant's, the product's, then the others'."""
    details = [each.details for each in (*variants, *entry.variants)]
    for cells in (*details[:1], entry.fields, *details[1:]):
        yield from ((name, found[1]) for name, cell in cells.items() if (found := _ADDRESS.match(cell)))
