"""Finds which of a site's pages a version holds, and makes a version's file of some pages.

The merchant's choice is stored nowhere else, so discarding or restoring a version applies to it too.
"""

from collections.abc import Iterable
from dataclasses import replace

import httpx2

from knowledge.documents import BUNDLE_SUFFIX, bundle
from knowledge.documents.bundles import read_bundle
from knowledge.layouts.entries import Kind
from knowledge.models import File, Record, Source, Version, WebPage
from knowledge.sources.site.addresses import Group, page_key

SHARED = "shared"  # The key of the stored text that every page repeats. A page's key starts with a slash.


def pages_of(version: Version | None) -> set[str]:
    """Return the keys of the pages in a draft or the published version."""
    if not version:
        return set()
    if file := File.objects.filter(versions=version).first():
        return {page_key(each.url) for each in read_bundle(bytes(file.data), version.file_name)}
    records = Record.objects.filter(source=version.source_id, live=True).only("data")
    return {page_key(each.entry.place.url) for each in records.iterator() if each.entry.place}


def suggested(source: Source, pages: Iterable[WebPage]) -> set[str]:
    """Return the pages to tick at first: no articles or listings, and products only without a catalogue."""
    has_catalogue = source.shop.records.filter(live=True, kind=Kind.PRODUCT).exists()
    last = Group.OTHER if has_catalogue else Group.PRODUCT
    return {page.key for page in pages if page.group <= last}


def file_name(source: Source) -> str:
    return httpx2.URL(source.settings["address"]).host.removeprefix("www.") + BUNDLE_SUFFIX


def file_of(source: Source, pages: Iterable[WebPage]) -> bytes:
    """Bundle some pages. The first gets the text that every page repeats, so a citation of that opens it."""
    ordered = sorted(pages, key=lambda page: (page.group != Group.HOME, page.key))
    first, *others = (each for page in ordered for each in read_bundle(page.document.encode(), page.url))
    for shared in source.pages.filter(key=SHARED):
        sections = read_bundle(shared.document.encode(), shared.url)[0].sections
        first = replace(first, sections=(*first.sections, *sections))
    return bundle([first, *others])
