"""Lists the addresses in a site's sitemaps."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice

from lxml import etree

from knowledge.sources.site.addresses import resolve
from knowledge.sources.site.visitor import MAX_FILE_BYTES, PageError, Visitor

MAX_SITEMAPS = 8
MAX_ADDRESSES = 5000  # From each, so that one of products leaves room for the others.

_BULKY = re.compile("product|post|blog|article|collection|categor|tag|author|image")


def listed_addresses(visitor: Visitor) -> Iterator[str]:
    """Yield what the sitemaps list: those that robots.txt names, or else /sitemap.xml."""
    waiting = list(islice(visitor.robots(visitor.site).sitemaps, MAX_ADDRESSES)) or ["/sitemap.xml"]
    read: set[str] = set()
    while waiting and len(read) < MAX_SITEMAPS:
        read.add(address := min(waiting, key=lambda each: bool(_BULKY.search(each.rpartition("/")[2]))))
        if url := resolve(address, str(visitor.site)):
            with suppress(PageError):
                for is_sitemap, listed in islice(parse(visitor.get(str(url)).data), MAX_ADDRESSES):
                    if is_sitemap:
                        waiting.append(listed)
                    else:
                        yield listed
        waiting = [each for each in waiting if each not in read]


def parse(data: bytes) -> Iterator[tuple[bool, str]]:
    """Yield each address up to any fault, after whether it is another sitemap's. Entities are not read."""
    with suppress(zlib.error, etree.XMLSyntaxError):
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(31).decompress(data, MAX_FILE_BYTES)
        stream = BytesIO(data.lstrip())
        for _, element in etree.iterparse(stream, resolve_entities=False, no_network=True, load_dtd=False):
            parent = element.getparent()
            holder = "" if parent is None else _name(parent)
            if _name(element) == "loc" and holder in ("url", "sitemap") and element.text:
                yield holder == "sitemap", element.text.strip()
            element.clear()


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
